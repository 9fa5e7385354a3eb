import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { runDemo } from '../../demo/demo.mjs';
import { readPhoto } from '../../demo/photo.mjs';
import { SAMPLE_PHOTO } from '../../harness/assets.mjs';

describe('the demo', () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'fuselane-demo-'));
  after(() => rmSync(folder, { recursive: true }));

  it('draws on the three faces of the sample photo, and nowhere else', async (t) => {
    const log = t.mock.method(console, 'log', () => {});
    const output = path.join(folder, 'demo.png');
    await runDemo(SAMPLE_PHOTO, output);
    assert.match(log.mock.calls[0].arguments[0], /^Found 3 faces/);

    const [photo, drawn] = [readPhoto(SAMPLE_PHOTO), readPhoto(output)];
    const noses = [
      { x: 660, y: 480 },
      { x: 1145, y: 375 },
      { x: 1610, y: 455 },
    ];
    const touched = new Set();
    for (let pixel = 0; pixel < photo.width * photo.height; pixel++) {
      if (photo.data[4 * pixel] === drawn.data[4 * pixel]) continue;
      const [x, y] = [pixel % photo.width, Math.floor(pixel / photo.width)];
      touched.add(noses.findIndex((nose) => Math.hypot(x - nose.x, y - nose.y) < 300));
    }
    assert.deepEqual([...touched].sort(), [0, 1, 2]);
  });

  it('names a file that it cannot read, and says why', () => {
    const file = path.join(folder, 'photo.jpg');
    writeFileSync(file, 'plain text');
    assert.throws(() => readPhoto(file), /photo\.jpg: it is neither a JPEG nor a PNG/);
    writeFileSync(file, readFileSync(SAMPLE_PHOTO).subarray(0, 500));
    assert.throws(() => readPhoto(file), /Cannot read .*photo\.jpg/);
  });
});
