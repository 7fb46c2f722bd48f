import { PassThrough, type Readable } from 'node:stream';
import type Docker from 'dockerode';
import { aborted } from '../../../model/abort.ts';
import { EnvironmentError } from '../../../model/errors.ts';
import { eachLine } from '../../host/programs.ts';
import type { AgentStreams } from '../../runtime.ts';
import { CONFLICT, ignoreStatus, NOT_FOUND } from './engine.ts';

/** What the engine gives for a command that it could not start, whatever the cause. */
const NOT_STARTED = 126;

/** The engine still calls a container running for a moment after its processes have died. */
const NOTICES_EXIT_MS = 2000;

export type Output = Record<'stdout' | 'stderr', Readable>;

/** Splits the engine's multiplexed output into its two streams, which end when it does. */
export function demultiplex(docker: Docker, stream: NodeJS.ReadableStream): Output {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  docker.modem.demuxStream(stream, stdout, stderr);
  for (const event of ['end', 'close', 'error']) stream.on(event, () => [stdout.end(), stderr.end()]);
  return { stdout, stderr };
}

export async function startIn(
  docker: Docker,
  container: string,
  command: string[],
): Promise<AgentStreams & { exec: Docker.Exec }> {
  const attach = { AttachStdin: true, AttachStdout: true, AttachStderr: true };
  const exec = await docker.getContainer(container).exec({ Cmd: command, ...attach });
  const request = new AbortController();
  try {
    const stdin = await exec.start({ hijack: true, stdin: true, abortSignal: request.signal });
    return { exec, stdin, ...demultiplex(docker, stdin) };
  } catch (error) {
    // The library leaves a refused request open for its input, which would keep this process alive.
    request.abort();
    throw error;
  }
}

/** Runs a command in a container. The engine cannot end one, so after an abort it runs on until its container is removed. */
async function execIn(
  docker: Docker,
  container: string,
  command: readonly string[],
  onLine: (line: string) => void,
  signal: AbortSignal = new AbortController().signal,
): Promise<number> {
  const { exec, stdin, stdout, stderr } = await startIn(docker, container, [...command]);
  await Promise.race([eachLine([stdout, stderr], onLine), aborted(signal)]);
  stdin.destroy();
  return signal.aborted ? -1 : ((await exec.inspect()).ExitCode ?? -1);
}

/** Whether a container has stopped, started anew or gone since `startedAt`, or is stopping. */
export async function hasEnded(container: Docker.Container, startedAt: string): Promise<boolean> {
  const hasChanged = async (): Promise<boolean> => {
    const { State } = (await container.inspect().catch(ignoreStatus(NOT_FOUND))) ?? {};
    return !State?.Running || State.StartedAt !== startedAt;
  };
  if (await hasChanged()) return true;
  return container.wait({ abortSignal: AbortSignal.timeout(NOTICES_EXIT_MS) }).then(() => true, hasChanged);
}

/** As `hasEnded`, but a pause counts too. */
async function wentDown(container: Docker.Container, startedAt: string): Promise<boolean> {
  const isPaused = async (): Promise<boolean> =>
    (await container.inspect().catch(ignoreStatus(NOT_FOUND)))?.State.Paused ?? false;
  return (await isPaused()) || (await hasEnded(container, startedAt)) || isPaused();
}

/** Like `execIn`, but where a fault has killed or paused the container the command only fails, as a request to it would. */
export async function execUnlessDown(
  ...[docker, id, command, onLine, signal]: Parameters<typeof execIn>
): Promise<number> {
  const container = docker.getContainer(id);
  const { StartedAt } = (await container.inspect()).State;
  try {
    const status = await execIn(docker, id, command, onLine, signal).catch(ignoreStatus(CONFLICT));
    const wasStopped =
      status === undefined || (status === NOT_STARTED && (await wentDown(container, StartedAt)));
    if (!wasStopped) return status;
  } catch (error) {
    // A kill between the engine's steps gets a 404 or a 500, which have other causes too.
    if (!(await wentDown(container, StartedAt))) throw error;
  }
  onLine('the container is stopped or paused');
  return 1;
}

/** Runs a command to its end, and returns its output. It cannot be aborted, because cleaning up after Ctrl-C needs it. */
export async function outputIn(
  docker: Docker,
  container: string,
  command: string[],
  failure: string,
): Promise<string> {
  const lines: string[] = [];
  const status = await execIn(docker, container, command, (line) => lines.push(line));
  if (status !== 0) throw new EnvironmentError(`${failure}: ${lines.join('\n')}`);
  return lines.join('\n');
}

export function nftIn(docker: Docker, container: string, script: string): Promise<string> {
  return outputIn(docker, container, ['nft', script], "the engine's kernel refused our nftables rules");
}
