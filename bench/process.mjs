// Calls functions in another Node process.
import { fork } from 'node:child_process';

/** `script` calls `answerCalls()`. Make one call at a time. */
export function openProcess(script, env, options = {}) {
  const child = fork(script, { env, serialization: 'advanced', ...options });
  const ended = new Promise((resolve) => {
    child.once('exit', (status, signal) => resolve({ error: `its process ended (${signal ?? status})` }));
  });
  return {
    runtime: `Node ${process.versions.node}`,
    stderr: child.stderr,
    async call(...request) {
      const answered = new Promise((resolve) => child.once('message', resolve));
      if (child.connected) child.send(request);
      const { value, error } = await Promise.race([answered, ended]);
      if (error !== undefined) throw new Error(error);
      return value;
    },
    async close() {
      child.kill();
      await ended;
    },
  };
}

export function answerCalls(calls) {
  process.on('message', async ([name, ...args]) => {
    try {
      process.send({ value: await calls[name](...args) });
    } catch (error) {
      // WebAssembly can throw a bare number.
      process.send({ error: error?.message ?? String(error) });
    }
  });
  // A GPU device would keep an orphan alive.
  process.on('disconnect', () => process.exit());
}
