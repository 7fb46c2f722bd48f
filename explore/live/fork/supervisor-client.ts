import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { createBirpc, type BirpcReturn } from 'birpc';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import type { Connection } from './isolation/descriptors.ts';
import type { SupervisorApi } from './supervisor.ts';

const SUPERVISOR_SCRIPT = fileURLToPath(new URL('supervisor.js', import.meta.url));

type FarEnd = Omit<Connection, 'descriptor'> & { readonly socket: Socket };
type Remote = BirpcReturn<SupervisorApi, object>;

/** Starts the supervisor, which keeps the priority that this process has now, and talks to it. */
export class SupervisorClient {
  /** Of the peerings of the clone that was started last. Whoever asked for it takes them out. */
  readonly farEnds: FarEnd[] = [];
  readonly #remote: Remote;
  readonly #child;
  readonly #exited: Promise<unknown>;

  constructor() {
    if (process.platform !== 'linux' || process.arch !== 'x64') {
      throw new EnvironmentError('the fork checkpoint needs Linux on x86-64; use --checkpoint replay');
    }
    const child = fork(SUPERVISOR_SCRIPT, { detached: true, serialization: 'advanced', execArgv: [] });
    this.#child = child;
    this.#remote = createBirpc<SupervisorApi, object>(
      {},
      {
        post: (data: object) => void child.send(data, () => undefined),
        on: (take) =>
          child.on('message', (message, socket) => {
            if (!(socket instanceof Socket)) return void take(message);
            // Ending a clone resets every peering, including those that have no reader.
            socket.on('error', () => undefined);
            this.farEnds.push({ ...(message as Omit<FarEnd, 'socket'>), socket });
          }),
        timeout: -1,
      },
    );
    this.#exited = once(child, 'exit').then(() => this.#remote.$close(new Error('its supervisor has ended')));
  }

  async ask<Result>(call: (supervisor: Remote) => Promise<Result>): Promise<Result> {
    try {
      return await call(this.#remote);
    } catch (error) {
      throw new EnvironmentError(`the fork checkpoint failed: ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    await this.#exited;
  }
}
