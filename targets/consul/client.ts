import { messageOf } from '../../model/errors.ts';
import type { Value } from '../../model/history.ts';
import type { Copy, NodeStatus } from '../../model/observations.ts';
import { Refused } from '../client.ts';
import type { Client } from '../client.ts';
import { describeResponse, HttpClient } from '../http.ts';
import type { HttpResponse } from '../http.ts';
import type { ClientSettings } from '../target.ts';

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

/** A write is turned away before it is proposed for want of a right or of a leader. Any other error may follow a commit. */
function errorOf(response: HttpResponse): Error {
  const isRefusal = response.status === 403 || response.body.trim().endsWith('No cluster leader');
  return new (isRefusal ? Refused : Error)(describeResponse(response));
}

export class ConsulClient implements Client {
  readonly #http: HttpClient;

  constructor(settings: ClientSettings) {
    const token = settings.login?.token;
    this.#http = new HttpClient(settings, token === undefined ? {} : { 'X-Consul-Token': token });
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

  async readOwnCopy(prefix: string): Promise<Copy> {
    const entries = await this.#get(prefix, 'stale&recurse');
    return Object.fromEntries(entries.map((entry) => [entry.Key, valueOf(entry)]));
  }

  async status(): Promise<NodeStatus> {
    const response = await this.#http.send('GET', '/v1/agent/self', undefined, STATUS_TIMEOUT_MS);
    if (response.status !== 200) throw errorOf(response);
    const { raft } = (JSON.parse(response.body) as { Stats: { raft: Record<'state' | 'term', string> } })
      .Stats;
    return { leads: raft.state === 'Leader', term: raft.term };
  }

  close(): void {
    this.#http.close();
  }

  async #get(key: string, query: string): Promise<Entry[]> {
    const response = await this.#http.send('GET', `/v1/kv/${encodeURI(key)}?${query}`);
    if (response.status === 404 && response.body === '') return [];
    if (response.status !== 200) throw errorOf(response);
    return JSON.parse(response.body) as Entry[];
  }

  async #put(key: string, value: number, query = ''): Promise<boolean> {
    const response = await this.#http.send('PUT', `/v1/kv/${encodeURI(key)}${query}`, String(value));
    const answer = response.body.trim();
    if (response.status !== 200 || (answer !== 'true' && answer !== 'false')) throw errorOf(response);
    return answer === 'true';
  }
}
