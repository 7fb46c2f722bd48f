import { EnvironmentError, InputError } from '../../../model/errors.ts';
import { execute, ProgramFailed } from '../../host/programs.ts';

export type ComposeCli = (
  args: readonly string[],
  options?: Parameters<typeof execute>[2],
) => Promise<string>;

/** Finds Compose 2 or later, as Docker's plug-in or as a program of its own. */
export async function findCompose(): Promise<ComposeCli> {
  for (const [program, ...prefix] of [['docker', 'compose'], ['docker-compose']] as const) {
    const version = await execute(program, [...prefix, 'version', '--short']).catch(() => '');
    // Some builds call themselves "dev", so only the old Python Compose is ruled out.
    if (version !== '' && !version.startsWith('1.')) {
      return (args, options) => execute(program, [...prefix, ...args], options);
    }
  }
  throw new EnvironmentError(
    'Docker Compose 2 or later is not installed. To mend this: sudo apt-get install docker-compose-plugin (from Docker), or use --runtime local',
  );
}

export async function composeConfig(paths: readonly string[], env?: NodeJS.ProcessEnv): Promise<string> {
  const compose = await findCompose();
  const files = paths.flatMap((path) => ['--file', path]);
  return compose([...files, 'config', '--format', 'json'], { env }).catch((error: unknown) => {
    throw error instanceof ProgramFailed ? new InputError(error.stderr) : error;
  });
}
