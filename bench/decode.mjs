// node bench/decode.mjs: decoding, and a JPEG's way to a classification, beside tfjs-node.
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { main, UserError } from '../scripts/lib/run.mjs';
import { ensureTensorFlow } from '../scripts/lib/tensorflow.mjs';
import { OURS, openDecoder } from '../tests/codecs/decoders.mjs';
import { readPictures } from '../tests/codecs/pictures.mjs';

const USAGE = `Usage, after npm run build: node bench/decode.mjs [options]
  --seconds N   time each cell for this long (default 1)
  --threads N   threads of each backend (default 1)
  --only TEXT   only the rows whose name has this in it
  --cpu         mean CPU time in place of median wall-clock time, for a busy machine`;

const OPTIONS = {
  seconds: { type: 'string', default: '1' },
  threads: { type: 'string', default: '1' },
  only: { type: 'string', default: '' },
  cpu: { type: 'boolean' },
  help: { type: 'boolean' },
};
const STOCK = 'tfjs-node';
const SCORE_TOLERANCE = 2e-3;

function listRows() {
  const photos = readPictures('photos');
  return [
    { name: '1920x1080.jpg to a classification', call: 'timeClassify', file: photos['1920x1080.jpg'] },
    ...Object.entries(photos).map(([name, file]) => ({ name, call: 'timeDecode', file })),
  ];
}

async function timeRow({ name, call, file }, decoders, { seconds, cpu }) {
  const results = {};
  for (const [backend, decoder] of Object.entries(decoders)) {
    if (backend === STOCK && name.endsWith('.webp')) continue;
    results[backend] = await decoder.call(call, file, Number(seconds));
  }
  const ms = (backend) => results[backend]?.[cpu ? 'cpuMs' : 'ms'];
  const cells = OURS.map((backend) => {
    if (
      results[backend].scores?.some((x, i) => !(Math.abs(x - results[STOCK].scores[i]) <= SCORE_TOLERANCE))
    ) {
      throw new UserError(
        `${backend} gives ${results[backend].scores}, and ${STOCK} ${results[STOCK].scores}.`,
      );
    }
    return ms(backend).toFixed(2) + (ms(STOCK) ? ` (${(ms(STOCK) / ms(backend)).toFixed(2)}x)` : '');
  });
  return `| ${[name, ms(STOCK)?.toFixed(2) ?? 'refused', ...cells].join(' | ')} |`;
}

await main(async () => {
  const { values: options } = parseArgs({ options: OPTIONS });
  if (options.help) return console.log(USAGE);
  const threads = Number(options.threads);
  if (!(options.seconds > 0)) throw new UserError(`--seconds must be above 0, not '${options.seconds}'.`);
  if (!(Number.isInteger(threads) && threads > 0)) {
    throw new UserError(`--threads must be a whole number above 0, not '${options.threads}'.`);
  }
  const rows = listRows().filter(({ name }) => name.includes(options.only));
  if (rows.length === 0) throw new UserError(`No row has '${options.only}' in its name.`);
  ensureTensorFlow();
  const decoders = Object.fromEntries([STOCK, ...OURS].map((name) => [name, openDecoder(name, { threads })]));
  try {
    // A process that is still starting would slow down the one that is timed.
    for (const decoder of Object.values(decoders)) await decoder.decode('decodeImage', rows[0].file);
    console.log(`${cpus()[0].model}, Node ${process.versions.node}, threads: ${threads}\n`);
    console.log(
      `| ${options.cpu ? 'CPU ms' : 'ms'} | ${STOCK} | Addon | WebAssembly |\n| --- | --: | --: | --: |`,
    );
    for (const row of rows) console.log(await timeRow(row, decoders, options));
  } finally {
    for (const decoder of Object.values(decoders)) decoder.close();
  }
});
