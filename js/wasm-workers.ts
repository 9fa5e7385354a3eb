/** Starts a page's worker threads, from whichever script its security policy lets run. */
import type { WasmHost } from './wasm-host';
import { WEB_WORKER } from './wasm-module';

/** Rejects if the worker's script is refused, missing or throws. */
function answer(worker: Worker): Promise<unknown> {
  return new Promise((resolve, reject) => {
    worker.onmessage = resolve;
    worker.onerror = (event) => {
      // The caller goes on without it, so this is not an error of the page.
      event.preventDefault();
      reject(new Error('a worker did not start'));
    };
  });
}

/** The package's own copy of the script, if the page could run it. */
function workerFile(): URL | undefined {
  try {
    // Vite and webpack know this form, and emit the file. The query keeps Vite from making it a data: URL.
    const file = new URL('./fuselane-worker.js?no-inline', import.meta.url);
    return file.origin === location.origin ? file : undefined;
  } catch {
    // A bundle that is not a module has no address.
    return undefined;
  }
}

/** Each script that fails is logged by the browser, so the likelier comes first. */
function inOrder(blob: string, file: URL | undefined): string[] {
  if (!file) return [blob];
  // A bundler that emits the file renames it. One that moved only this code has probably left the file behind.
  const isLeftBehind =
    /\/fuselane-worker\.js$/.test(file.pathname) && !file.pathname.includes('/dist/browser/');
  return isLeftBehind ? [blob, file.href] : [file.href, blob];
}

/** Returns `count` idle workers, or none. */
async function openFrom(url: string, count: number): Promise<Worker[]> {
  const workers: Worker[] = [];
  const open = (): Promise<unknown> => {
    const worker = new Worker(url);
    workers.push(worker);
    return answer(worker);
  };
  try {
    // One goes first, so that a policy reports one violation and a cache serves the others.
    await open();
    await Promise.all(Array.from({ length: count - 1 }, open));
    return workers;
  } catch {
    for (const worker of workers) worker.terminate();
    return [];
  }
}

/** Returns `count` idle workers, or none where the page may run none. */
export async function openWorkers(count: number): Promise<Worker[]> {
  if (count === 0) return [];
  const blob = URL.createObjectURL(new Blob([WEB_WORKER], { type: 'text/javascript' }));
  let workers: Worker[] = [];
  for (const url of inOrder(blob, workerFile())) {
    if (workers.length === 0) workers = await openFrom(url, count);
  }
  URL.revokeObjectURL(blob);
  return workers;
}

/** A worker gets its job only while the page's thread is idle, which a busy page may never be again. So wait. */
export async function joinPool(host: WasmHost, workers: Worker[]): Promise<void> {
  host.startThreads(workers.length + 1, (job) => {
    const worker = workers[job.thread - 1];
    worker.postMessage(job);
    return worker;
  });
  await Promise.all(workers.map(answer));
}
