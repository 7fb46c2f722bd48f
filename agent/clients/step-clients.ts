import assert from 'node:assert';
import { FIRST_STEP_NUMBER } from '../../model/records/history.ts';
import type { Operation, Value } from '../../model/records/history.ts';
import type { ClientOperation } from '../../model/sequence/sequence.ts';
import type { Client } from '../../targets/clients/client.ts';
import { until } from '../until.ts';
import type { ClientDriverParts } from './client-driver.ts';
import { perform } from './perform.ts';
import { WORKLOAD_PREFIX } from './prober.ts';

const KEY_PREFIX = `${WORKLOAD_PREFIX}step-`;

/** Performs the client operations that steps ask for, on connections of their own. Each is a process in the history. */
export class StepClients {
  readonly #lastSeen = new Map<string, Value>();
  #clients: Promise<ReadonlyMap<string, Client>> | undefined;
  #next = FIRST_STEP_NUMBER;

  constructor(private readonly parts: ClientDriverParts) {}

  /** Connects ahead of the first operation, so that it leaves the moment that its step fires. */
  async prepare(): Promise<void> {
    const clients = await this.#connect();
    await Promise.all([...clients.values()].map((client) => this.#awaitConnection(client)));
  }

  async operate({ kind: f, node, key: name }: ClientOperation): Promise<void> {
    const client = (await this.#connect()).get(node);
    assert(client, `${node} has no client`);
    // A member that cannot be reached is still asked, so that the history shows the attempt.
    if (!client.isConnected()) await this.#awaitConnection(client);

    const [key, process] = [KEY_PREFIX + name, this.#next++];
    const operation = this.#operation(f, key, process);
    this.parts.record({ process, type: 'invoke', ...operation, node });
    const completion = await perform(operation, client);
    this.parts.record({ process, ...completion, node });
    if (completion.type === 'ok') {
      this.#lastSeen.set(key, completion.f === 'read' ? completion.value : process);
    }
  }

  async close(): Promise<void> {
    for (const client of (await this.#clients?.catch(() => undefined))?.values() ?? []) client.close();
  }

  /** A cas expects the value that the last successful operation on its key wrote or read. */
  #operation(f: ClientOperation['kind'], key: string, value: number): Operation {
    if (f === 'read') return { f, key, value: null };
    return f === 'write' ? { f, key, value } : { f, key, value: [this.#lastSeen.get(key) ?? null, value] };
  }

  #connect(): Promise<ReadonlyMap<string, Client>> {
    return (this.#clients ??= this.parts.connect());
  }

  async #awaitConnection(client: Client): Promise<void> {
    const { deadlines, signal } = this.parts;
    // The end of the session ends this wait too, and is no failure.
    await until(() => client.isConnected(), deadlines.requestMs, signal).catch(() => undefined);
  }
}
