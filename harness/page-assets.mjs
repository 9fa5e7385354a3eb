// The counterpart of assets.mjs inside a page: it fetches the same data from server.mjs.

async function fetchPair(stem) {
  const [description, bytes] = await Promise.all([fetch(`${stem}.json`), fetch(`${stem}.bin`)]);
  return [await description.json(), await bytes.arrayBuffer()];
}

export async function readModel(name) {
  const [json, weights] = await fetchPair(`/models/${name}`);
  return { json, weights };
}

/** Decoded on the server, because a browser's JPEG decoder gives slightly different pixels. */
export async function readSamplePhoto() {
  const [size, bytes] = await fetchPair('/photo');
  return { ...size, data: new Uint8Array(bytes) };
}
