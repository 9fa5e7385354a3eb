import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';
import jpeg from 'jpeg-js';
import { serveDemo } from '../../demo/web/serve.mjs';
import { SAMPLE_PHOTO } from '../../harness/assets.mjs';
import { launchChromium, watchProblems } from '../../harness/browser.mjs';
import { blankImage } from '../../harness/image.mjs';
import { inRoot } from '../../scripts/lib/paths.mjs';

// WebGL runs in software here, and slowly. Without it, the page shows a backend that does not start.
const WITH_WEBGL = process.env.FUSELANE_TEST_ALL === '1';
// In the sample photo, as fractions of its width and height.
const NOSES = [
  [0.34, 0.375],
  [0.596, 0.293],
  [0.839, 0.355],
];
// A JPEG segment with one Exif entry: orientation 6, to be shown a quarter turn clockwise.
const TURN_CLOCKWISE = Buffer.from(
  'ffe100224578696600004d4d002a00000008000101120003000000010006000000000000',
  'hex',
);

describe('the web demo', () => {
  let site;
  let browser;
  let page;
  let problems;
  before(async () => {
    site = await serveDemo(0);
    browser = await launchChromium(WITH_WEBGL ? [] : ['--disable-software-rasterizer']);
    page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    problems = watchProblems(page);
    await page.goto(site.url);
  });
  after(async () => {
    await browser?.close();
    site?.close();
  });

  const waitForText = (selector, hasText) => page.locator(selector, { hasText }).waitFor();
  const pick = (name, buffer) => page.setInputFiles('#picker', { name, mimeType: 'image/jpeg', buffer });
  const canvasSize = () => page.$eval('#photo', ({ width, height }) => [width, height]);

  async function foundIn(name) {
    await waitForText('#file-name', name);
    await waitForText('#found', /^(?!Looking)./);
    return page.textContent('#found');
  }

  /** Every landmark's pixel is near a nose, and every nose has some. */
  async function assertMarksOnFaces() {
    const nearest = await page.$eval(
      '#photo',
      (canvas, noses) => {
        const { width, height, data } = canvas
          .getContext('2d')
          .getImageData(0, 0, canvas.width, canvas.height);
        const found = new Set();
        for (let i = 0; i < width * height; i++) {
          if (data[4 * i] !== 0 || data[4 * i + 1] !== 255 || data[4 * i + 2] !== 170) continue;
          const [x, y] = [i % width, Math.floor(i / width)];
          found.add(noses.findIndex(([u, v]) => Math.hypot(x - u * width, y - v * height) < 0.13 * width));
        }
        return [...found].sort();
      },
      NOSES,
    );
    assert.deepEqual(nearest, [0, 1, 2]);
  }

  it('starts with the sample photo, and draws a bar for each backend that starts', async () => {
    await page.waitForSelector('#bars[aria-busy=false]');
    assert.equal(await foundIn('Sample photo'), '3 faces');
    await assertMarksOnFaces();
    const rows = await page.$$eval('#bars li', (items) =>
      items.map((item) => ({
        name: item.dataset.name,
        time: item.querySelector('.time').textContent,
        detail: item.querySelector('.detail').textContent,
        width: item.querySelector('.bar').getBoundingClientRect().width,
      })),
    );
    assert.match(rows.find(({ name }) => name === 'fuselane-webgpu').detail, /found no adapter/);
    const timed = rows.filter(({ time }) => time !== 'unavailable');
    assert.deepEqual(
      timed.map(({ name }) => name),
      ['fuselane', 'wasm', ...(WITH_WEBGL ? ['webgl'] : []), 'cpu'],
    );
    const ms = ({ time }) => Number(time.match(/^([\d,.]+) ms$/)[1].replaceAll(',', ''));
    let shorter = 1;
    for (const row of timed.sort((a, b) => ms(a) - ms(b) || a.width - b.width)) {
      assert.match(row.detail, /3 faces$/, row.name);
      assert.ok(row.width >= shorter, `${row.name}'s bar is ${row.width} pixels`);
      shorter = row.width;
    }
    assert.ok(timed[0].width < shorter);
    assert.deepEqual(
      problems.filter((problem) => !/webgl|GL Driver|adapter|fuselane-webgpu failed/i.test(problem)),
      [],
    );
  });

  it('names a file that is no picture, as text, and keeps the last result', async () => {
    await pick('<img src=x>.jpg', Buffer.from('plain text'));
    await waitForText('#problem', 'Cannot read <img src=x>.jpg: it is not a picture');
    assert.equal(await foundIn('Sample photo'), '3 faces');
  });

  it('refuses a picture past the limit by its header', async () => {
    const bytes = Buffer.from(jpeg.encode(blankImage(16, 16)).data);
    const size = bytes.indexOf('ffc0', 0, 'hex') + 5;
    for (const at of [size, size + 2]) bytes.writeUInt16BE(17_000, at);
    await pick('vast.jpg', bytes);
    await waitForText('#problem', 'vast.jpg: it is 17000 × 17000 pixels, and the limit is 256 megapixels');
  });

  it("turns a phone's 24-megapixel photo upright and shrinks it, when it is dropped", async () => {
    const dataTransfer = await page.evaluateHandle(
      async (exif) => {
        const image = await createImageBitmap(await (await fetch('/sample.jpg')).blob());
        const context = new OffscreenCanvas(4000, 6000).getContext('2d');
        context.rotate(-Math.PI / 2);
        context.drawImage(image, -6000, 0, 6000, 4000);
        const sideways = await context.canvas.convertToBlob({ type: 'image/jpeg' });
        const transfer = new DataTransfer();
        transfer.items.add(
          new File([sideways.slice(0, 2), new Uint8Array(exif), sideways.slice(2)], '<b>phone.JPG'),
        );
        return transfer;
      },
      [...TURN_CLOCKWISE],
    );
    await page.dispatchEvent('body', 'drop', { dataTransfer });
    assert.equal(await foundIn('<b>phone.JPG'), '3 faces');
    assert.deepEqual(await canvasSize(), [2048, 1365]);
    assert.equal(await page.textContent('#problem'), '');
    await assertMarksOnFaces();
  });

  it('drops the work on one photo for the next, and says when there is no face', async () => {
    await pick('first.jpg', readFileSync(SAMPLE_PHOTO));
    await waitForText('#file-name', 'first.jpg');
    await pick('blank.jpg', Buffer.from(jpeg.encode(blankImage(300, 1)).data));
    assert.match(await foundIn('blank.jpg'), /^No faces/);
    assert.deepEqual(await canvasSize(), [300, 1]);
  });

  it('names a port that is taken, or is no port', async () => {
    await assert.rejects(
      serveDemo(Number(new URL(site.url).port)),
      /Cannot serve on port \d+ \(EADDRINUSE\)/,
    );
    const { status, stderr } = spawnSync(process.execPath, [inRoot('scripts/demo-web.mjs'), '--port', '80a']);
    assert.deepEqual([status, String(stderr)], [1, "--port must be a whole number up to 65535, not '80a'\n"]);
  });
});
