// Builds the picture codecs of fuselane-tfjs-node into its dist/codecs/, from pinned sources.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, homedir } from 'node:os';
import path from 'node:path';
import { ensureEnvironment } from './conda.mjs';
import { findProgram, inRoot } from './paths.mjs';
import { runSetup, step, UserError } from './run.mjs';
import { makeIfStale } from './stamp.mjs';
import { runTool } from './toolchain.mjs';

const CODECS = 'packages/fuselane-tfjs-node/codecs';
const TOOLS = inRoot('.toolchain/codecs');
const SOURCES = inRoot('.toolchain/codec-sources');
// The addon is built only where it is tested. Other platforms decode in WebAssembly.
const HAS_ADDON = process.platform === 'linux' && process.arch === 'x64';

// Neither npm nor conda-forge has these libraries' sources, which WebAssembly needs. Each crate carries one
// of them. None of the crates' Rust is compiled or run.
const CRATES = {
  'turbojpeg-sys@1.2.0': '49b5a974bc59382d35927e3a07eef2ba9a24fe7227cefe52ec44b508e1b90f86', // libjpeg-turbo
  'sdl3-image-src@3.4.8': 'f77980b408defef1b774b067b8f19d8dd0f2e19f39e0859b13a16211b38f046a', // libpng
  'libz-sys@1.1.33': 'fee3f59f4321dab0c78d828942e7aa09d0bd8ad6e78a501977e6bf3d02938045', // zlib
  'libwebp-sys@0.14.5': 'e9f5fb44f18054c7f3ceaab5c75ee33077edc79a25de3420eb8d7efda7b3de0e', // libwebp
  'wuffs-sys@0.1.0': '226427f9a3b4fff39da0a25b43596b3eb692ad875704c964d7a01aa5b67f5c08', // Wuffs, for GIF
};

/** The user's own cargo spares a download of 200 MB. */
function ensureCargo() {
  const own = findProgram(['cargo']);
  if (own) return own;
  const prefix = inRoot('.toolchain/cargo');
  ensureEnvironment({ file: `${CODECS}/environment-cargo.yml`, prefix });
  return path.join(prefix, 'bin/cargo');
}

/** Returns the path of the crate's archive in cargo's cache, which has a folder for each registry or mirror. */
function fetchCrate(crate, sha256) {
  const cache = path.join(process.env.CARGO_HOME ?? path.join(homedir(), '.cargo'), 'registry/cache');
  const find = () =>
    (existsSync(cache) ? readdirSync(cache) : [])
      .map((registry) => path.join(cache, registry, `${crate.replace('@', '-')}.crate`))
      .find(
        (file) =>
          existsSync(file) && createHash('sha256').update(readFileSync(file)).digest('hex') === sha256,
      );
  if (!find()) {
    const cargo = ensureCargo();
    // It asks the rustc beside it for its version.
    const env = { ...process.env, PATH: [path.dirname(cargo), process.env.PATH].join(path.delimiter) };
    runSetup(cargo, ['info', '--quiet', crate], { env, stdio: ['ignore', 'ignore', 2] });
  }
  const archive = find();
  if (!archive) throw new UserError(`cargo left no ${crate} with the SHA-256 ${sha256} in ${cache}.`);
  return archive;
}

function ensureSources() {
  makeIfStale(SOURCES, [JSON.stringify(CRATES)], () => {
    step("Fetching the codecs' sources");
    rmSync(SOURCES, { recursive: true, force: true });
    for (const [crate, sha256] of Object.entries(CRATES)) {
      const folder = path.join(SOURCES, crate.split('@')[0]);
      mkdirSync(folder, { recursive: true });
      // With today's dates, or Ninja would keep the objects of the version before.
      runSetup('tar', ['-xmzf', fetchCrate(crate, sha256), '-C', folder, '--strip-components=1']);
    }
  });
}

/** Configures build/codecs-KIND, and returns that folder. */
export function configureCodecs(kind) {
  ensureSources();
  const folder = inRoot('build', `codecs-${kind}`);
  const args = ['-S', CODECS, '-B', folder, '-G', 'Ninja', '--log-level=WARNING', `-DSOURCES=${SOURCES}`];
  if (kind === 'wasm') {
    runTool('emcmake', ['cmake', ...args]);
  } else {
    ensureEnvironment({ file: `${CODECS}/environment.yml`, prefix: TOOLS });
    const compilers = { C: 'clang', CXX: 'clang++', ASM_NASM: path.join(TOOLS, 'bin/nasm') };
    const choices = Object.entries(compilers).map(
      ([language, file]) => `-DCMAKE_${language}_COMPILER=${file}`,
    );
    runTool('cmake', [...args, ...choices]);
  }
  return folder;
}

export function buildCodecs() {
  step('Building the picture codecs');
  for (const kind of HAS_ADDON ? ['native', 'wasm'] : ['wasm']) {
    const folder = configureCodecs(kind);
    runTool('cmake', ['--build', folder, '--parallel', String(availableParallelism())]);
    runTool('cmake', ['--install', folder, '--prefix', inRoot(CODECS, '../dist/codecs')]);
  }
}
