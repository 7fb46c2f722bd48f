import { isDeepStrictEqual } from 'node:util';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import type { RecoveryReport, Copy, Replica } from '../../model/records/observations.ts';
import type { Client } from '../../targets/clients/client.ts';
import { until } from '../until.ts';
import type { Deadlines } from '../round/deadlines.ts';

export const WORKLOAD_PREFIX = 'conan-proxy/data/';
const MARKER_PREFIX = 'conan-proxy/marker/';

const MOST_READINGS = 5;

/** How HTTP, gRPC, etcd, Consul and PostgreSQL turn away a client that has not logged in. */
const ACCESS_DENIED =
  /HTTP 40[13]\b|unauthori[sz]ed|authenticat|permission.denied|user name is empty|invalid auth token|ACL not found/i;

/** Asks the cluster how it is, before and after the workload, with marker writes that the history leaves out. */
export class Prober {
  readonly #lastErrors = new Map<string, string>();
  /** Since when a member has denied access to every request. */
  readonly #deniedSinceMs = new Map<string, number>();
  #markers = 0;

  constructor(
    private readonly clients: ReadonlyMap<string, Client>,
    private readonly deadlines: Deadlines,
    private readonly signal: AbortSignal,
    private readonly keyspace = '',
  ) {}

  /** Waits until a write has been committed and every member has it. */
  async awaitReady(): Promise<void> {
    const { startMs } = this.deadlines;
    const setUp = (node: string): Promise<true | undefined> =>
      this.#ask(node, async (client) => {
        await client.setUp?.();
        return true as const;
      });
    const marker = (await this.#onAnyMember(setUp, startMs)) && (await this.#commitMarker(startMs));
    const nodes = [...this.clients.keys()];
    const replicas = await Promise.all(nodes.map((node) => this.#readReplica(node, marker, startMs)));
    const causes = replicas.flatMap(({ node, values, error }) =>
      values ? [] : `\n  ${node}: ${error ?? 'no answer'}`,
    );
    if (causes.length === 0) return;
    const problem = marker ? 'not every member had the first write' : 'the cluster committed no write';
    throw new EnvironmentError(`${problem} after ${startMs / 1000} s:${causes.join('')}`);
  }

  /**
   * Waits for a committed write, calls `onCommit`, and reads every replica once it has that write. A write whose
   * outcome was unknown can still land between two reads, so a difference counts only once it stays the same.
   */
  async settle(
    recoveryMs: number,
    onCommit: (hasRecovered: boolean) => Promise<void>,
  ): Promise<RecoveryReport> {
    let previous: unknown;
    for (let reading = 1; ; reading++) {
      const began = performance.now();
      const hasRecovered = await this.#commitMarker(recoveryMs);
      await onCommit(hasRecovered !== undefined);
      // Only a marker from after the clients' last acknowledgement shows that a replica has all their writes.
      const marker = hasRecovered && (await this.#commitMarker(recoveryMs));
      const replicas = await Promise.all(
        [...this.clients.keys()].map((node) => this.#readReplica(node, marker, recoveryMs)),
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

  /** Returns the key that was written. */
  #commitMarker(limitMs: number): Promise<string | undefined> {
    return this.#onAnyMember((node) => {
      const marker = `${this.keyspace}${MARKER_PREFIX}${this.#markers++}/`;
      return this.#ask(node, (client) => client.write(marker, 1).then(() => marker));
    }, limitMs);
  }

  /** Keeps trying on all members at once, and returns the first success. */
  #onAnyMember<Answer>(
    attempt: (node: string) => Promise<Answer | undefined>,
    limitMs: number,
  ): Promise<Answer | undefined> {
    let first: Answer | undefined;
    return new Promise((resolve, reject) => {
      const attempts = [...this.clients.keys()].map(async (node) => {
        const answer = await until(() => first ?? attempt(node), limitMs, this.signal);
        if (answer !== undefined) resolve((first ??= answer));
      });
      Promise.all(attempts).then(() => resolve(undefined), reject);
    });
  }

  async #readReplica(node: string, marker: string | undefined, limitMs: number): Promise<Replica> {
    const readIfItHas = (key: string): Promise<Copy | undefined> =>
      this.#ask(node, async (client) => {
        if (!(key in (await client.readOwnCopy(key)))) throw new Error('its copy lacks a committed write');
        const stored = Object.entries(await client.readOwnCopy(this.keyspace + WORKLOAD_PREFIX));
        return Object.fromEntries(stored.map(([each, value]) => [each.slice(this.keyspace.length), value]));
      });
    const values =
      marker === undefined ? undefined : await until(() => readIfItHas(marker), limitMs, this.signal);
    const error = values ? undefined : this.#lastErrors.get(node);
    return { node, values, error, status: await this.#ask(node, (client) => client.status()) };
  }

  async #ask<Answer>(
    node: string,
    question: (client: Client) => Promise<Answer>,
  ): Promise<Answer | undefined> {
    try {
      const client = this.clients.get(node);
      if (!client?.isConnected()) throw new Error('it accepts no client connection');
      const answer = await question(client);
      this.#deniedSinceMs.delete(node);
      return answer;
    } catch (error) {
      this.#lastErrors.set(node, messageOf(error));
      this.#checkAccess(node, messageOf(error));
      return undefined;
    }
  }

  /** Throws once a member has kept our clients out for a while. A job may still be setting up the accounts before that. */
  #checkAccess(node: string, error: string): void {
    if (!ACCESS_DENIED.test(error)) return void this.#deniedSinceMs.delete(node);
    const sinceMs = this.#deniedSinceMs.get(node) ?? performance.now();
    this.#deniedSinceMs.set(node, sinceMs);
    if (performance.now() - sinceMs < this.deadlines.stepMs) return;
    throw new EnvironmentError(`${node} requires an authentication that our clients cannot give: ${error}`);
  }
}
