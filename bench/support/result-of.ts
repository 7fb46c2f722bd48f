import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';

/** Runs the built command, and gives the last event that it printed. */
export async function resultOf<Result>(args: readonly string[], env: NodeJS.ProcessEnv): Promise<Result> {
  const child = spawn(process.execPath, ['dist/cli/main.js', ...args, '--json'], { env });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr)]);
  const last = stdout.trim().split('\n').at(-1);
  if (!last?.includes('"verdict"')) throw new Error(stderr + stdout);
  return JSON.parse(last) as Result;
}
