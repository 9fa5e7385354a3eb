/** Registers the backend with TensorFlow.js, and makes the package's functions. */
import { backend as currentBackend, findBackend, getBackend } from '@tensorflow/tfjs-core';
import { FuselaneBackend } from './backend';
import type { Engine, Stats } from './engine';
import type { EngineKind } from './host';
import { checkOptions, type Options } from './options';
import { type Profile, type ProfileOptions, profileOn } from './profile';
import { register } from './register';

const NAME = 'fuselane';
// Above the stock cpu, webgl and wasm backends, so that `tf.ready()` picks it.
const PRIORITY = 3;

export interface Info extends Stats {
  engine: EngineKind;
}

export interface Platform {
  /** Throws if this engine cannot run here. */
  check(engine: EngineKind): void;
  start(options: Options): Engine | Promise<Engine>;
}

export interface Api {
  configure(options: Options): void;
  info(): Info;
  profile<T>(fn: () => T | Promise<T>, options?: ProfileOptions): Promise<Profile<T>>;
}

export function install(platform: Platform, initial: Options = {}): Api {
  let options: Options = {};
  let backend: FuselaneBackend | undefined;
  let starting: Promise<FuselaneBackend> | undefined;

  function configure(given: Options): void {
    const changes = checkOptions(given);
    if (changes.engine) platform.check(changes.engine);
    if (starting || backend) {
      const current: Record<string, unknown> = { ...(backend && info()), ...options };
      const changed = Object.entries(changes).find(([name, value]) => value !== current[name]);
      if (changed) {
        throw new Error(
          `fuselane: cannot change '${changed[0]}' once the backend has started. ` +
            'Call configure() before tf.setBackend() and the first tensor.',
        );
      }
    }
    options = { ...options, ...changes };
  }

  function info(): Info {
    if (!backend && !starting) findBackend(NAME);
    if (!backend)
      throw new Error(`fuselane: the backend has not started. Await tf.setBackend('${NAME}') first.`);
    return { engine: backend.engine.host.kind, ...backend.engine.stats() };
  }

  async function profile<T>(fn: () => T | Promise<T>, given?: ProfileOptions): Promise<Profile<T>> {
    // Compared as objects, since the alias packages give the backend other names.
    const current = currentBackend();
    if (!backend || current !== backend) {
      throw new Error(`fuselane: profile() times the backend '${NAME}', but '${getBackend()}' is in use`);
    }
    return profileOn(backend.engine, fn, given);
  }

  function adopt(engine: Engine): FuselaneBackend {
    const started: FuselaneBackend = new FuselaneBackend(engine, () => {
      if (backend === started) backend = undefined;
    });
    backend = started;
    return started;
  }

  /** The alias packages register this under further names, which share one backend, and pass `defaults`. */
  function start(defaults?: Options): FuselaneBackend | Promise<FuselaneBackend> {
    const running = backend ?? starting;
    if (running) return running;
    const engine = platform.start({ ...checkOptions(defaults ?? {}), ...options });
    if (!(engine instanceof Promise)) return adopt(engine);
    starting = engine.then(adopt).finally(() => {
      starting = undefined;
    });
    return starting;
  }

  configure(initial);
  register(NAME, start, PRIORITY);
  return { configure, info, profile };
}
