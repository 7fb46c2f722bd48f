/** One FUSE mount, and the device on which the kernel sends its requests. */
import { spawn } from 'node:child_process';
import { constants as fileConstants, openSync, read, writevSync } from 'node:fs';
import { constants } from 'node:os';
import { text } from 'node:stream/consumers';
import { codeOf, EnvironmentError, messageOf } from '../../../model/errors.ts';
import { execute, exitOf, requireProgram } from '../../host/programs.ts';
import { EMPTY, LONGEST_REQUEST_BYTES, replyHeader, Request } from './wire.ts';

const DEVICE = '/dev/fuse';

export type Errno = keyof typeof constants.errno;

export class Connection {
  #unmounting: Promise<unknown> | undefined;

  private constructor(
    private readonly device: number,
    private readonly folder: string,
  ) {}

  /** Whoever touches the folder from now on waits until `listen` is called. */
  static async mount(folder: string): Promise<Connection> {
    const device = openDevice();
    const rootMode = fileConstants.S_IFDIR.toString(8);
    const options = `fd=3,rootmode=${rootMode},user_id=0,group_id=0,allow_other,default_permissions`;
    const args = ['-i', '-n', '-t', 'fuse', '-o', options, 'conan-proxy', folder];
    const child = spawn(requireProgram('mount'), args, { stdio: ['ignore', 'ignore', 'pipe', device] });
    const [complaint, status] = await Promise.all([child.stderr && text(child.stderr), exitOf(child)]);
    if (status === 0) return new Connection(device, folder);
    throw new EnvironmentError(
      `the kernel refused a FUSE mount (${complaint?.split('\n')[0] ?? ''}). To mend this: use Linux 4.18 or later, with no security policy against such mounts`,
    );
  }

  /** Keeps one thread of Node's pool waiting, until the mount is gone. */
  listen(onRequest: (request: Request) => void): void {
    const buffer = Buffer.allocUnsafe(LONGEST_REQUEST_BYTES);
    const next = (): void =>
      read(this.device, buffer, 0, buffer.length, null, (error, length) => {
        if (error?.code === 'ENODEV' || error?.code === 'ECONNABORTED') return;
        if (error) throw error;
        // A request may be held while the buffer takes the next.
        const request = new Request(Buffer.from(buffer.subarray(0, length)));
        next();
        onRequest(request);
      });
    next();
  }

  reply(request: Request, outcome: Buffer | Errno): void {
    const [errno, body] = typeof outcome === 'string' ? [constants.errno[outcome], EMPTY] : [0, outcome];
    try {
      writevSync(this.device, [replyHeader(request, errno, body), body]);
    } catch (error) {
      // The mount has gone meanwhile, and its requests with it.
      if (codeOf(error) !== 'ENOENT') throw error;
    }
  }

  /** Those who still use the mount get errors once this process has ended. */
  async unmount(): Promise<void> {
    await (this.#unmounting ??= execute('umount', ['-n', '-l', this.folder]));
  }
}

function openDevice(): number {
  try {
    return openSync(DEVICE, 'r+');
  } catch (error) {
    const remedy =
      codeOf(error) === 'EACCES'
        ? `sudo chmod 666 ${DEVICE}`
        : `sudo modprobe fuse, and if this is a container, start it with --device ${DEVICE}`;
    throw new EnvironmentError(`cannot use FUSE (${messageOf(error)}). To mend this: ${remedy}`);
  }
}
