import { isDeepStrictEqual } from 'node:util';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import type { Aftermath, Replica } from '../../model/observations.ts';
import type { Client } from '../../targets/target.ts';
import type { Deadlines } from './deadlines.ts';
import { until } from '../until.ts';

export const WORKLOAD_PREFIX = 'conan-proxy/data/';
const MARKER_PREFIX = 'conan-proxy/marker/';

const MOST_READINGS = 5;

/** Asks the cluster how it is, before and after the workload, with marker writes that the history leaves out. */
export class Prober {
  readonly #lastErrors = new Map<string, string>();
  #markers = 0;

  constructor(
    private readonly clients: ReadonlyMap<string, Client>,
    private readonly deadlines: Deadlines,
    private readonly signal: AbortSignal,
  ) {}

  async awaitReady(): Promise<void> {
    const { startMs } = this.deadlines;
    await Promise.all(
      [...this.clients.keys()].map(async (node) => {
        if ((await until(() => this.#writeMarker(node), startMs, this.signal)) !== undefined) return;
        const cause = this.#lastErrors.get(node) ?? 'no answer';
        throw new EnvironmentError(`${node} committed no write in the first ${startMs / 1000} s (${cause})`);
      }),
    );
  }

  /**
   * Waits for a committed write, calls `onCommit`, and reads every replica once it has that write. A write whose
   * outcome was unknown can still land between two reads, so a difference counts only once it stays the same.
   */
  async settle(onCommit: () => Promise<void>): Promise<Aftermath> {
    let previous: unknown;
    for (let reading = 1; ; reading++) {
      const began = performance.now();
      const marker = await this.#commitAnywhere();
      await onCommit();
      const replicas = await Promise.all(
        [...this.clients.keys()].map((node) => this.#readReplica(node, marker)),
      );
      const copies = replicas.map(({ values }) => values);
      const isFinal =
        copies.includes(undefined) ||
        copies.every((copy) => isDeepStrictEqual(copy, copies[0])) ||
        isDeepStrictEqual(copies, previous);
      if (isFinal || reading === MOST_READINGS) {
        return { committed: marker !== undefined, waitedMs: Math.round(performance.now() - began), replicas };
      }
      previous = copies;
    }
  }

  async #commitAnywhere(): Promise<string | undefined> {
    let committed: string | undefined;
    return new Promise((resolve, reject) => {
      const attempts = [...this.clients.keys()].map(async (node) => {
        const marker = await until(
          () => committed ?? this.#writeMarker(node),
          this.deadlines.recoveryMs,
          this.signal,
        );
        if (marker !== undefined) resolve((committed ??= marker));
      });
      Promise.all(attempts).then(() => resolve(undefined), reject);
    });
  }

  async #readReplica(node: string, marker: string | undefined): Promise<Replica> {
    const readIfCaughtUp = async (client: Client): Promise<Replica['values']> => {
      if (marker !== undefined && marker in (await client.readOwnCopy(marker)))
        return client.readOwnCopy(WORKLOAD_PREFIX);
      throw new Error('its copy lacks a write that was committed after healing');
    };
    const values =
      marker === undefined
        ? undefined
        : await until(() => this.#ask(node, readIfCaughtUp), this.deadlines.recoveryMs, this.signal);
    const error = values ? undefined : this.#lastErrors.get(node);
    return { node, values, error, status: await this.#ask(node, (client) => client.status()) };
  }

  #writeMarker(node: string): Promise<string | undefined> {
    const marker = `${MARKER_PREFIX}${this.#markers++}/`;
    return this.#ask(node, (client) => client.write(marker, 1).then(() => marker));
  }

  async #ask<Answer>(
    node: string,
    question: (client: Client) => Promise<Answer>,
  ): Promise<Answer | undefined> {
    try {
      const client = this.clients.get(node);
      if (!client?.isConnected()) throw new Error('it accepts no client connection');
      return await question(client);
    } catch (error) {
      this.#lastErrors.set(node, messageOf(error));
      return undefined;
    }
  }
}
