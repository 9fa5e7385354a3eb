/** The `fuselane` command. */
import { benchArguments, tuneArguments } from './arguments';
import { bench } from './bench';
import { EXIT, messageOf, UsageError } from './errors';
import { HELP } from './help';
import { checkCore, ownVersion } from './project';
import { print, tell } from './terminal';

const [command, ...args] = process.argv.slice(2);
const topic = [command, ...(command === 'help' ? args : [])].find(
  (word) => word === 'bench' || word === 'tune',
);

async function run(): Promise<void> {
  if (command === 'help' || [command, ...args].some((word) => word === '--help' || word === '-h')) {
    return print(...HELP[topic ?? 'all'].split('\n'));
  }
  if (command === '--version' || command === '-v') return print(ownVersion());
  if (!topic) {
    throw new UsageError(
      `${command ? `There is no command '${command}'` : 'Name a command'}: choose bench or tune`,
    );
  }
  checkCore();
  if (topic === 'bench') return bench(benchArguments(args));
  const given = tuneArguments(args);
  // Only now, since this loads TensorFlow.js.
  const { tune } = await import('./tune');
  return tune(given);
}

// A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

run().catch((error) => {
  tell(`fuselane: ${messageOf(error).replace(/^fuselane: /, '')}`);
  const isUsage = error instanceof UsageError;
  if (isUsage) tell(`See: fuselane ${topic ? `${topic} ` : ''}--help`);
  process.exitCode = isUsage ? EXIT.usage : EXIT.failed;
});
