import { messageOf, Refused } from '../../model/errors.ts';
import type { Lease } from '../../workloads/lease/operations.ts';
import type { Value } from '../../workloads/register/operations.ts';
import type { Transaction } from '../../workloads/transaction/operations.ts';
import type { Copy, NodeStatus } from '../../model/records/observations.ts';
import type { Client } from '../clients/client.ts';
import { HttpClient } from '../clients/http.ts';
import type { ClientSettings } from '../target.ts';
import { bodyOf, errorOf } from './responses.ts';
import { Sessions } from './sessions.ts';

interface Entry {
  readonly Key: string;
  /** Base64. */
  readonly Value: string | null;
  readonly ModifyIndex: number;
}

/** As the index of a cas, this means that the key must not exist. */
const ABSENT = 0;

/** With no leader, an agent's own sync waits 7 s for one, and meanwhile holds a lock that the status needs. */
const STATUS_TIMEOUT_MS = 10_000;

function valueOf({ Value }: Entry): number {
  return Number(Buffer.from(Value ?? '', 'base64').toString());
}

function copyOf(entries: readonly Entry[]): Record<string, number> {
  return Object.fromEntries(entries.map((entry) => [entry.Key, valueOf(entry)]));
}

export class ConsulClient implements Client {
  readonly #http: HttpClient;
  readonly #sessions: Sessions;

  constructor(settings: ClientSettings) {
    const token = settings.login?.token;
    this.#http = new HttpClient(settings, token === undefined ? {} : { 'X-Consul-Token': token });
    this.#sessions = new Sessions(this.#http);
  }

  isConnected(): boolean {
    return this.#http.isConnected();
  }

  async read(key: string, level = 'consistent'): Promise<Value> {
    const [found] = await this.#get(key, level);
    return found ? valueOf(found) : null;
  }

  async write(key: string, value: number): Promise<void> {
    if (!(await this.#put(key, value))) throw new Error('Consul answered false to a plain write');
  }

  /** Consul compares indexes. No value is written twice, so a key whose index has moved on holds another value. */
  async compareAndSwap(key: string, expected: Value, next: number): Promise<boolean> {
    if (expected === null) return this.#put(key, next, `?cas=${ABSENT}`);
    const [found] = await this.#get(key, 'consistent').catch((error: unknown) => {
      throw new Refused(messageOf(error));
    });
    if (!found || valueOf(found) !== expected) return false;
    return this.#put(key, next, `?cas=${found.ModifyIndex}`);
  }

  async grant(key: string, ttlMs: number): Promise<Lease> {
    const session = await this.#sessions.create(ttlMs);
    if (await this.#put(key, 0, `?acquire=${session.id}`)) return session;
    throw new Error('the session could not lock its key');
  }

  renew(id: string): Promise<Lease | undefined> {
    return this.#sessions.renew(id);
  }

  async listKeys(prefix: string): Promise<string[]> {
    return (await this.#get(prefix, 'consistent&recurse')).map(({ Key }) => Key);
  }

  /** It reads with `get-tree`, because a `get` of a missing key would roll the transaction back. */
  async transact({ read, write }: Transaction): Promise<Transaction> {
    const steps = [
      ...Object.keys(read).map((Key) => ({ Verb: 'get-tree', Key })),
      ...Object.entries(write).map(([Key, value]) => ({ Verb: 'set', Key, Value: btoa(String(value)) })),
    ];
    const body = JSON.stringify(steps.map((KV) => ({ KV })));
    const response = await this.#http.send('PUT', '/v1/txn?consistent', body);
    const { Results } = JSON.parse(bodyOf(response)) as { Results: { KV: Entry }[] | null };
    // The result of a `set` has no value.
    const found = (Results ?? [])
      .map(({ KV }) => KV)
      .filter(({ Key, Value }) => Key in read && Value !== null);
    return { read: { ...read, ...copyOf(found) }, write };
  }

  /** The leader takes a new snapshot to answer this, and then cuts its log. */
  async compact(): Promise<void> {
    bodyOf(await this.#http.send('GET', '/v1/snapshot'));
  }

  async readOwnCopy(prefix: string): Promise<Copy> {
    return copyOf(await this.#get(prefix, 'stale&recurse'));
  }

  async status(): Promise<NodeStatus> {
    const response = await this.#http.send('GET', '/v1/agent/self', undefined, STATUS_TIMEOUT_MS);
    const { raft } = (JSON.parse(bodyOf(response)) as { Stats: { raft: Record<'state' | 'term', string> } })
      .Stats;
    return { leads: raft.state === 'Leader', term: raft.term };
  }

  close(): void {
    this.#http.close();
  }

  async #get(key: string, query: string): Promise<Entry[]> {
    const response = await this.#http.send('GET', `/v1/kv/${encodeURI(key)}?${query}`);
    if (response.status === 404 && response.body === '') return [];
    return JSON.parse(bodyOf(response)) as Entry[];
  }

  async #put(key: string, value: number, query = ''): Promise<boolean> {
    const response = await this.#http.send('PUT', `/v1/kv/${encodeURI(key)}${query}`, String(value));
    const answer = response.body.trim();
    if (response.status !== 200 || (answer !== 'true' && answer !== 'false')) throw errorOf(response);
    return answer === 'true';
  }
}
