import { messageOf, Refused } from '../../model/errors.ts';
import { parseDuration } from '../../model/parsing/duration.ts';
import type { Lease } from '../../workloads/lease/operations.ts';
import type { Value } from '../../workloads/register/operations.ts';
import type { Transaction } from '../../workloads/transaction/operations.ts';
import type { Copy, NodeStatus } from '../../model/records/observations.ts';
import type { Client } from '../clients/client.ts';
import { describeResponse, HttpClient, type HttpResponse } from '../clients/http.ts';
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

/**
 * A session ends, legally, when its node fails a health check or leaves the catalog. So ours have no checks, and
 * belong to a node that is only an entry in the catalog, which no fault can touch. Nothing dials its address.
 */
const NODE = { Node: 'conan-proxy', Address: '127.0.0.1' };

const LEAST_TTL = /Invalid Session TTL .* between \[(\w+)=/;

function valueOf({ Value }: Entry): number {
  return Number(Buffer.from(Value ?? '', 'base64').toString());
}

function copyOf(entries: readonly Entry[]): Record<string, number> {
  return Object.fromEntries(entries.map((entry) => [entry.Key, valueOf(entry)]));
}

export function headersOf({ login }: ClientSettings): Record<string, string> {
  return login?.token === undefined ? {} : { 'X-Consul-Token': login.token };
}

/** Without permission or a leader, a write is refused before it is proposed. Any other error may follow a commit. */
export function isRefusal({ status, body }: HttpResponse): boolean {
  return status === 403 || body.trim().endsWith('No cluster leader');
}

export class ConsulClient extends HttpClient implements Client {
  #hasNode = false;
  /** The servers' `session_ttl_min`, which their first refusal tells. */
  #leastTtlMs = 0;

  constructor(settings: ClientSettings) {
    super(settings, headersOf(settings));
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
    const session = await this.#createSession(ttlMs);
    if (await this.#put(key, 0, `?acquire=${session.id}`)) return session;
    throw new Error('the session could not lock its key');
  }

  async renew(id: string): Promise<Lease | undefined> {
    const response = await this.send('PUT', `/v1/session/renew/${id}`);
    if (response.status === 404) return undefined;
    const [session] = JSON.parse(this.bodyOf(response)) as { TTL: string }[];
    const ttlMs = parseDuration(session?.TTL ?? '');
    if (ttlMs === undefined) throw new Error(describeResponse(response));
    return { id, ttlMs };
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
    const response = await this.send('PUT', '/v1/txn?consistent', body);
    const { Results } = JSON.parse(this.bodyOf(response)) as { Results: { KV: Entry }[] | null };
    // The result of a `set` has no value.
    const found = (Results ?? [])
      .map(({ KV }) => KV)
      .filter(({ Key, Value }) => Key in read && Value !== null);
    return { read: { ...read, ...copyOf(found) }, write };
  }

  /** The leader takes a new snapshot to answer this, and then cuts its log. */
  async compact(): Promise<void> {
    this.bodyOf(await this.send('GET', '/v1/snapshot'));
  }

  async readOwnCopy(prefix: string): Promise<Copy> {
    return copyOf(await this.#get(prefix, 'stale&recurse'));
  }

  async status(): Promise<NodeStatus> {
    const response = await this.send('GET', '/v1/agent/self', undefined, STATUS_TIMEOUT_MS);
    const { Stats } = JSON.parse(this.bodyOf(response)) as {
      Stats: { raft: Record<'state' | 'term', string> };
    };
    return { leads: Stats.raft.state === 'Leader', term: Stats.raft.term };
  }

  protected isRefusal(response: HttpResponse): boolean {
    return isRefusal(response);
  }

  /** Nothing but its TTL can end the session, and its keys are deleted with it. */
  async #createSession(wantedTtlMs: number): Promise<Lease> {
    if (!this.#hasNode) this.bodyOf(await this.send('PUT', '/v1/catalog/register', JSON.stringify(NODE)));
    this.#hasNode = true;

    const ttlMs = Math.ceil(Math.max(wantedTtlMs, this.#leastTtlMs));
    // `NodeChecks` replaced `Checks` in 1.7.
    const session = { Node: NODE.Node, TTL: `${ttlMs}ms`, Behavior: 'delete', Checks: [], NodeChecks: [] };
    const response = await this.send('PUT', '/v1/session/create', JSON.stringify(session));
    const leastTtlMs = parseDuration(LEAST_TTL.exec(response.body)?.[1] ?? '');
    if (leastTtlMs !== undefined) {
      this.#leastTtlMs = leastTtlMs;
      throw new Refused(describeResponse(response));
    }
    return { id: (JSON.parse(this.bodyOf(response)) as { ID: string }).ID, ttlMs };
  }

  async #get(key: string, query: string): Promise<Entry[]> {
    const response = await this.send('GET', `/v1/kv/${encodeURI(key)}?${query}`);
    if (response.status === 404 && response.body === '') return [];
    return JSON.parse(this.bodyOf(response)) as Entry[];
  }

  async #put(key: string, value: number, query = ''): Promise<boolean> {
    const response = await this.send('PUT', `/v1/kv/${encodeURI(key)}${query}`, String(value));
    const answer = this.bodyOf(response).trim();
    if (answer !== 'true' && answer !== 'false') throw new Error(describeResponse(response));
    return answer === 'true';
  }
}
