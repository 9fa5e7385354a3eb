// Describes one binary by its differences from another. `applyPatch` in js/wasm-embedded.ts is the inverse.

// A shorter match costs more to describe than its bytes do once they are deflated.
const MIN_JUMP = 16;
// Going on where the last match ended needs no new offset, so it pays sooner.
const MIN_RESUME = 6;

function matchLength(base, from, target, at) {
  let length = 0;
  while (at + length < target.length && base[from + length] === target[at + length]) length++;
  return length;
}

/** Cuts `target` into edits: `fresh` new bytes, then `kept` bytes of the base, found `skip` bytes further on. */
function findEdits(base, target) {
  const key = (bytes, at) => bytes.toString('latin1', at, at + MIN_JUMP);
  const places = new Map();
  for (let from = base.length - MIN_JUMP; from >= 0; from--) places.set(key(base, from), from);

  const edits = [];
  let [done, cursor] = [0, 0];
  for (let at = 0; at < target.length; at++) {
    const resumed = cursor + at - done;
    const from = matchLength(base, resumed, target, at) >= MIN_RESUME ? resumed : places.get(key(target, at));
    if (from === undefined) continue;
    const kept = matchLength(base, from, target, at);
    edits.push({ fresh: target.subarray(done, at), skip: from - resumed, kept });
    [done, cursor] = [at + kept, from + kept];
    at = done - 1;
  }
  return [...edits, { fresh: target.subarray(done), skip: 0, kept: 0 }];
}

/** Little-endian int32s: the target's size, the number of edits, and three for each edit. Then the new bytes. */
export function makePatch(base, target) {
  const edits = findEdits(base, target);
  const numbers = edits.flatMap(({ fresh, skip, kept }) => [fresh.length, skip, kept]);
  const table = Int32Array.from([target.length, edits.length, ...numbers]);
  return Buffer.concat([new Uint8Array(table.buffer), ...edits.map(({ fresh }) => fresh)]);
}
