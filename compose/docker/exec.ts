import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { aborted } from '../../model/abort.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { AgentStreams } from '../runtime.ts';
import type { Owner } from '../workspace.ts';
import { CONFLICT, ignoreStatus } from './engine.ts';
import { TOOLS_IMAGE } from './image.ts';
import { labelsOf } from './labels.ts';

/** What the engine gives for a command that it could not start, whatever the cause. */
const NOT_STARTED = 126;

/** Splits the engine's multiplexed output into its two streams, which end when it does. */
export function demultiplex(
  docker: Docker,
  stream: NodeJS.ReadableStream,
): Record<'stdout' | 'stderr', Readable> {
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
  const stdin = await exec.start({ hijack: true, stdin: true });
  return { exec, stdin, ...demultiplex(docker, stdin) };
}

/** Runs a command in a container. The engine cannot end one, so after an abort it runs on until its container is removed. */
export async function execIn(
  docker: Docker,
  container: string,
  command: readonly string[],
  onLine: (line: string) => void,
  signal: AbortSignal,
): Promise<number> {
  const { exec, stdin, stdout, stderr } = await startIn(docker, container, [...command]);
  const readers = [stdout, stderr].map((input) =>
    createInterface({ input, crlfDelay: Infinity }).on('line', onLine),
  );
  await Promise.race([Promise.all(readers.map((reader) => once(reader, 'close'))), aborted(signal)]);
  stdin.destroy();
  return signal.aborted ? -1 : ((await exec.inspect()).ExitCode ?? -1);
}

/** Like `execIn`, but where a fault has killed or paused the container the command only fails, as a request to it would. */
export async function execUnlessDown(
  ...[docker, container, command, onLine, signal]: Parameters<typeof execIn>
): Promise<number> {
  const stateOf = async (): Promise<Docker.ContainerInspectInfo['State']> =>
    (await docker.getContainer(container).inspect()).State;
  const before = await stateOf();
  const status = await execIn(docker, container, command, onLine, signal).catch(ignoreStatus(CONFLICT));
  if (status !== undefined && status !== NOT_STARTED) return status;
  const { Running, Paused, StartedAt } = await stateOf();
  if (status !== undefined && Running && !Paused && StartedAt === before.StartedAt) return status;
  onLine('the container is stopped or paused');
  return 1;
}

/** Runs a tool as root in a container of its own, and returns its output. Containers leave files that the user cannot read or delete. */
export async function runTool(
  docker: Docker,
  owner: Owner,
  command: string[],
  placement: Docker.HostConfig,
): Promise<string> {
  const container = await docker.createContainer({
    Image: TOOLS_IMAGE,
    Cmd: command,
    Labels: labelsOf(owner),
    HostConfig: { NetworkMode: 'none', LogConfig: { Type: 'none', Config: {} }, ...placement },
  });
  try {
    const attached = await container.attach({ stream: true, stdout: true, stderr: true });
    const { stdout, stderr } = demultiplex(docker, attached);
    await container.start();
    const [output, complaint] = await Promise.all([text(stdout), text(stderr)]);
    const { StatusCode } = (await container.wait()) as { StatusCode: number };
    if (StatusCode === 0) return output;
    throw new EnvironmentError(`${command[0] ?? ''} failed in a container: ${complaint.trim()}`);
  } finally {
    await container.remove({ force: true });
  }
}
