/** The file layer's server, in a container whose mounts spread to the engine's host and from there to the members. */
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { pack } from 'tar-fs';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import { SERVER_SCRIPT, serverEnvironment } from '../../files/layer.ts';
import type { AgentStreams } from '../../runtime.ts';
import { demultiplex } from '../engine/exec.ts';
import { FILE_SERVER_LABEL, labelsOf, type RunEngine } from '../engine/run-engine.ts';
import { TOOLS_IMAGE } from './image.ts';

const DEVICE = '/dev/fuse';

/** Where the server has the folder at this index among its `sources`. */
export function servedPath(index: number): string {
  return `/folders/${index}`;
}

/** `sources` are folders of the engine's host. The container ends with its input. */
export async function launchFileServer(
  { docker, owner }: RunEngine,
  sources: readonly string[],
): Promise<AgentStreams> {
  const upload = join(owner.folder, 'file-server');
  mkdirSync(upload, { recursive: true });
  copyFileSync(SERVER_SCRIPT, join(upload, 'file-server.mjs'));
  const container = await docker.createContainer({
    Image: TOOLS_IMAGE,
    Cmd: ['node', '/file-server.mjs'],
    Env: Object.entries(serverEnvironment(sources.length)).map(([name, value]) => `${name}=${value}`),
    Labels: { ...labelsOf(owner), [FILE_SERVER_LABEL]: '' },
    OpenStdin: true,
    StdinOnce: true,
    HostConfig: placementOf(sources),
  });
  await container.putArchive(Readable.from(pack(upload)), { path: '/' }).catch(explain);
  const streams = { stream: true, stdin: true, stdout: true, stderr: true };
  // dockerode would send the options as a body too, which an engine may take for the server's first input.
  const request = { hijack: true, _query: streams, _body: {} };
  const stdin = await container.attach(request);
  await container.start().catch((error: unknown) => {
    stdin.end();
    explain(error);
  });
  return { stdin: stdin as NodeJS.ReadWriteStream & AgentStreams['stdin'], ...demultiplex(docker, stdin) };
}

function placementOf(sources: readonly string[]): Docker.HostConfig {
  return {
    AutoRemove: true,
    NetworkMode: 'none',
    LogConfig: { Type: 'none', Config: {} },
    // It has to see whether a thread that it keeps waiting was killed.
    PidMode: 'host',
    CapAdd: ['SYS_ADMIN'],
    // Docker's usual profiles forbid every mount.
    SecurityOpt: ['apparmor=unconfined', 'label=disable'],
    Devices: [{ PathOnHost: DEVICE, PathInContainer: DEVICE, CgroupPermissions: 'rw' }],
    Mounts: sources.map((Source, index) => ({
      Type: 'bind',
      Source,
      Target: servedPath(index),
      BindOptions: { Propagation: 'rshared' },
    })),
  };
}

function explain(error: unknown): never {
  const cause = messageOf(error).trim();
  const remedy = cause.includes('shared mount')
    ? "sudo mount --make-rshared / on the engine's host"
    : cause.includes(DEVICE)
      ? "sudo modprobe fuse on the engine's host"
      : 'use an engine that runs as root, or --runtime local';
  throw new EnvironmentError(`the engine cannot run the file layer (${cause}). To mend this: ${remedy}`);
}
