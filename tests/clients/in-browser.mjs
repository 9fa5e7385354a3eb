// Bundles programs/page.mjs in a project, and runs it in Chromium.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { launchChromium } from '../../harness/browser.mjs';
import { serve } from '../../harness/server.mjs';

function routes(prefix, folder) {
  return readdirSync(folder).map((file) => [
    `${prefix}/${file}`,
    () => readFileSync(path.join(folder, file)),
  ]);
}

export async function runPage(project, isolated) {
  const files = [
    ...routes('/human', path.join(project, 'node_modules/@vladmandic/human/models')),
    ...routes('/face-api', path.join(project, 'node_modules/@vladmandic/face-api/model')),
  ];
  const server = await serve(path.join(project, 'page.mjs'), { isolated, files });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    await page.goto(server.url);
    const report = await page.evaluate(async () => (await import('/page.js')).run());
    assert.deepEqual(errors, []);
    return report;
  } finally {
    await browser.close();
    server.close();
  }
}
