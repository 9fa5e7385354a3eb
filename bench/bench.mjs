// Times the backends one after another, then prints the comparison.
import { writeFileSync } from 'node:fs';
import { step, UserError } from '../scripts/lib/run.mjs';
import { compare } from './compare.mjs';
import { openHost } from './hosts.mjs';
import { describeMachine, formatReport } from './report.mjs';

async function timeBackend(backend, options) {
  const { suite, seconds, threads } = options;
  step(`Timing ${backend}`);
  const host = await openHost(backend, options);
  try {
    const started = await host.call('start', backend, threads).catch((error) => {
      throw new UserError(`${backend} did not start: ${error.message}`);
    });
    const cases = {};
    for (const name of options.cases) {
      // One case that a backend cannot run should not cost the rest of the table.
      const result = await host
        .call('time', { suite, name, seconds })
        .catch(({ message }) => ({ error: message }));
      console.error(`    ${name}: ${result.error ?? `${result.ms.toPrecision(3)} ms`}`);
      cases[name] = result;
    }
    return { ...started, runtime: host.runtime, cases };
  } finally {
    await host.close();
  }
}

export async function runBenchmark(options) {
  const backends = {};
  for (const backend of options.backends) backends[backend] = await timeBackend(backend, options);
  const { suite, cases, threads, seconds } = options;
  const results = {
    hardware: describeMachine(),
    ...{ suite, cases, threads, seconds, backends },
    comparisons: compare(backends, options),
  };
  console.log(formatReport(results));
  if (options.json) writeFileSync(options.json, `${JSON.stringify(results, null, 2)}\n`);
  // The stock backends lack some kernels.
  const hasFailure = Object.entries(backends).some(
    ([backend, result]) => backend.startsWith('fuselane') && cases.some((name) => result.cases[name].error),
  );
  if (hasFailure) throw new UserError('Some cases failed: the reasons are above the table.');
}
