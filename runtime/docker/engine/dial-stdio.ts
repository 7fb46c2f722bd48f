/** Connections that `docker` makes to its engine for us, with the user's certificates, keys and SSH settings. */
import { Agent } from 'node:http';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { exitOf, killGroup, launch, ProgramFailed } from '../../host/programs.ts';

class Connection extends Duplex {
  readonly #child = launch('docker', ['system', 'dial-stdio']);
  readonly #handles = [this.#child, ...this.#child.stdio] as Socket[];

  constructor() {
    super();
    const { stdout, stderr } = this.#child;
    stdout.on('data', (bytes) => this.push(bytes) || stdout.pause());
    // The end waits for the exit status, so that a failure is reported with its cause.
    Promise.all([exitOf(this.#child), text(stderr)]).then(
      ([status, message]) =>
        status === 0 ? this.push(null) : this.destroy(new ProgramFailed('docker', message.trim())),
      (error: unknown) => this.destroy(error as Error),
    );
  }

  ref(): void {
    for (const handle of this.#handles) handle.ref();
  }

  unref(): void {
    for (const handle of this.#handles) handle.unref();
  }

  override _read(): void {
    this.#child.stdout.resume();
  }

  override _write(bytes: Buffer, _: unknown, done: () => void): void {
    this.#child.stdin.write(bytes, () => done());
  }

  override _final(done: () => void): void {
    this.#child.stdin.end(() => done());
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    killGroup(this.#child);
    this.#child.stdout.destroy();
    done(error);
  }
}

/** Each connection costs a process and a handshake, so idle ones are kept. They end when this process does. */
export class DialStdioAgent extends Agent {
  override createConnection(): Duplex {
    return new Connection();
  }

  override keepSocketAlive(connection: Connection): boolean {
    connection.unref();
    return true;
  }
}
