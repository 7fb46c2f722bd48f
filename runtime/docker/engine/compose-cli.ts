import { EnvironmentError, InputError } from '../../../model/errors.ts';
import { execute, ProgramFailed } from '../../host/programs.ts';

export type ComposeCli = (args: readonly string[], signal?: AbortSignal) => Promise<string>;

/** Finds Compose 2 or later, as Docker's plug-in or as a program of its own. It gets `variables` on top of the shell's. */
export async function findCompose(variables: Readonly<Record<string, string>> = {}): Promise<ComposeCli> {
  const settings = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  for (const [program, ...prefix] of [['docker', 'compose'], ['docker-compose']] as const) {
    const version = await execute(program, [...prefix, 'version', '--short']).catch(() => '');
    // Some builds call themselves "dev", so only the old Python Compose is ruled out.
    if (version !== '' && !version.startsWith('1.')) {
      return (args, signal) =>
        settings.length === 0
          ? execute(program, [...prefix, ...args], { signal })
          : execute('env', [...settings, program, ...prefix, ...args], { signal });
    }
  }
  throw new EnvironmentError(
    'Docker Compose 2 or later is not installed. To mend this: sudo apt-get install docker-compose-plugin (from Docker), or use --runtime local',
  );
}

export async function composeConfig(
  paths: readonly string[],
  variables: Record<string, string> = {},
): Promise<string> {
  const compose = await findCompose(variables);
  const files = paths.flatMap((path) => ['--file', path]);
  return compose([...files, 'config', '--format', 'json']).catch((error: unknown) => {
    throw error instanceof ProgramFailed ? new InputError(error.stderr) : error;
  });
}
