// Finds the environment in which Dawn reaches a GPU. A container often has NVIDIA's driver libraries, and
// neither Vulkan's loader nor the ICD file that leads the loader to them.
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';

// Either is a Vulkan driver. The first needs X11's libraries, and the second is for machines without them.
const NVIDIA_DRIVERS = ['libGLX_nvidia.so.0', 'libEGL_nvidia.so.0'];
const USUAL_FOLDERS = ['/usr/lib/x86_64-linux-gnu', '/usr/lib/aarch64-linux-gnu', '/usr/lib64', '/usr/lib'];
const CONTAINER_FOLDERS = ['/usr/local/nvidia/lib64', '/usr/local/nvidia/lib'];

const foldersOf = (env) => (env.LD_LIBRARY_PATH ?? '').split(':').filter(Boolean);
const withFolder = (env, folder) => ({ ...env, LD_LIBRARY_PATH: [...foldersOf(env), folder].join(':') });
const namedDriver = (env) => ['VK_DRIVER_FILES', 'VK_ICD_FILENAMES'].find((name) => env[name]);
const printedBy = (program, args, env) => spawnSync(program, args, { env, encoding: 'utf8' }).stdout ?? '';

function findLibrary(name, env) {
  const cached = printedBy('/sbin/ldconfig', ['-p'], env).match(/(?<=,(x86-64|AArch64).*=> ).*/g) ?? [];
  const folders = [...foldersOf(env), ...cached.map(path.dirname), ...USUAL_FOLDERS, ...CONTAINER_FOLDERS];
  return [...new Set(folders)].map((folder) => path.resolve(folder, name)).find(existsSync);
}

const nvidiaDrivers = (env) => NVIDIA_DRIVERS.flatMap((name) => findLibrary(name, env) ?? []);

/** The environments to try, from the least changed. `loader()` gives a folder with Vulkan's loader. */
export function* environments(env, { loader, scratch }) {
  yield env;
  if (process.platform !== 'linux') return;
  const withLoader = findLibrary('libvulkan.so.1', env) ? env : withFolder(env, loader());
  if (withLoader !== env) yield withLoader;
  if (namedDriver(env)) return;
  for (const library of nvidiaDrivers(env)) {
    const file = path.join(scratch, `${path.basename(library)}.json`);
    const icd = { file_format_version: '1.0.0', ICD: { library_path: library, api_version: '1.3.0' } };
    writeFileSync(file, JSON.stringify(icd));
    // The driver opens its other parts by name.
    yield { ...withFolder(withLoader, path.dirname(library)), VK_ICD_FILENAMES: file };
  }
}

/** Says what keeps Dawn from a real GPU on this machine. */
export function whatIsMissing(env) {
  if (process.platform !== 'linux') return 'Check that the driver of the GPU is installed.';
  const variable = namedDriver(env);
  if (variable) return `${variable} keeps Vulkan to ${env[variable]}. Unset it to look for a GPU.`;
  const drivers = nvidiaDrivers(env);
  if (drivers.length === 0) {
    return findLibrary('libcuda.so.1', env)
      ? `NVIDIA's CUDA driver is here, but not its Vulkan driver, ${NVIDIA_DRIVERS.join(' or ')}. ` +
          'Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics, or install libnvidia-gl.'
      : `There is no ${NVIDIA_DRIVERS.join(' or ')}, and no ICD file leads to the Vulkan driver of another GPU.`;
  }
  const unmet = drivers.flatMap((file) => printedBy('ldd', [file], env).match(/\S+(?= => not found)/g) ?? []);
  // The driver opens this one itself, so ldd does not list it.
  if (!findLibrary('libEGL.so.1', env)) unmet.push('libEGL.so.1 (the package libegl1)');
  const lacks = unmet.length > 0 ? `These are missing: ${[...new Set(unmet)].join(', ')}. ` : '';
  const device = existsSync('/dev/nvidiactl') ? '' : 'There is no /dev/nvidiactl, so no card is attached. ';
  return `${drivers.join(' and ')} gave no GPU. ${lacks}${device}VK_LOADER_DEBUG=error,warn shows more.`;
}
