// Chooses the adapter that all backends run on: a real GPU if one can be reached.
import { UserError } from '../../scripts/lib/run.mjs';
import { environments, whatIsMissing } from './drivers.mjs';
import { openBackend } from './host.mjs';

async function probe(env, dawnFlags) {
  // Dawn warns of each way that fails, and most are expected to.
  const host = openBackend(env, { isQuiet: !env.VK_LOADER_DEBUG && dawnFlags.length === 0 });
  try {
    return { env, adapter: await host.call('probe', dawnFlags) };
  } catch ({ message }) {
    return { message };
  } finally {
    await host.close();
  }
}

/**
 * Gives `{env, adapter}`, and for a software adapter what is `missing` for a real one. `loader` and `scratch`
 * are as in environments(). `softwareEnv()` is the last resort, where there is one.
 */
export async function findAdapter({ dawnFlags, softwareEnv, ...places }) {
  const attempts = [];
  for (const env of environments(process.env, places)) {
    const attempt = await probe(env, dawnFlags);
    if (attempt.adapter && !attempt.adapter.software) return attempt;
    attempts.push(attempt);
  }
  const found = () => attempts.find(({ adapter }) => adapter);
  if (!found() && softwareEnv) attempts.push(await probe(softwareEnv(), dawnFlags));
  const missing = whatIsMissing(process.env);
  if (!found()) throw new UserError(`${attempts.at(-1).message}\n${missing}`);
  return { ...found(), missing };
}
