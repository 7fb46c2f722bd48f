import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { createBirpc } from 'birpc';
import type { BirpcReturn } from 'birpc';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import type { Keeper, PeeringNote } from './protocol.ts';

const KEEPER_SCRIPT = fileURLToPath(new URL('keeper.js', import.meta.url));

export interface FarEnd extends PeeringNote {
  readonly socket: Socket;
}

/** Starts the keeper, which keeps the priority that this process has now, and talks to it. */
export class KeeperLine {
  readonly #remote: BirpcReturn<Keeper, object>;
  readonly #child;
  readonly #exited: Promise<unknown>;
  #farEnds: FarEnd[] = [];

  constructor() {
    if (process.platform !== 'linux' || process.arch !== 'x64') {
      throw new EnvironmentError('the fork checkpoint needs Linux on x86-64; use --checkpoint replay');
    }
    const child = fork(KEEPER_SCRIPT, { detached: true, serialization: 'advanced', execArgv: [] });
    this.#child = child;
    this.#remote = createBirpc<Keeper, object>(
      {},
      {
        post: (data: object) => void child.send(data, () => undefined),
        on: (take) =>
          child.on('message', (message, socket) => {
            if (!(socket instanceof Socket)) return void take(message);
            // Ending a clone resets every peering, including those that have no reader.
            socket.on('error', () => undefined);
            this.#farEnds.push({ ...(message as PeeringNote), socket });
          }),
        timeout: -1,
      },
    );
    this.#exited = once(child, 'exit').then(() => this.#remote.$close(new Error('its keeper has ended')));
  }

  async ask<Result>(call: (keeper: BirpcReturn<Keeper, object>) => Promise<Result>): Promise<Result> {
    try {
      return await call(this.#remote);
    } catch (error) {
      throw new EnvironmentError(`the fork checkpoint failed: ${messageOf(error)}`);
    }
  }

  takeFarEnds(clonePid: number): FarEnd[] {
    const taken = this.#farEnds.filter((end) => end.clonePid === clonePid);
    this.#farEnds = this.#farEnds.filter((end) => end.clonePid !== clonePid);
    return taken;
  }

  async close(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    await this.#exited;
  }
}
