import type { Value } from '../../workloads/register/operations.ts';
import type { Transaction } from '../../workloads/transaction/operations.ts';
import type { Copy, NodeStatus } from '../../model/records/observations.ts';
import type { Client } from '../clients/client.ts';
import { describeResponse, HttpClient, type HttpResponse } from '../clients/http.ts';
import type { ClientSettings } from '../target.ts';

type Statement = readonly [sql: string, ...parameters: (string | number)[]];

interface Result {
  readonly error?: string;
  /** Left out when it is zero. */
  readonly rows_affected?: number;
  readonly values?: readonly (readonly [key: string, value: number])[];
}

const REGISTERS = 'conan_proxy_registers';

/** It has no unique column, so that an insert which is applied twice shows. */
const LISTS = 'conan_proxy_lists';

function select(key: string): Statement {
  return [`SELECT name, value FROM ${REGISTERS} WHERE name = ?`, key];
}

function replace(key: string, value: number): Statement {
  return [`INSERT OR REPLACE INTO ${REGISTERS} VALUES (?, ?)`, key, value];
}

export class RqliteClient extends HttpClient implements Client {
  constructor(settings: ClientSettings) {
    const { username, password = '' } = settings.login ?? {};
    super(settings, {
      'Content-Type': 'application/json',
      ...(username && {
        Authorization: `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`,
      }),
    });
  }

  async setUp(): Promise<void> {
    await this.#post('/db/execute', [
      [`CREATE TABLE IF NOT EXISTS ${REGISTERS} (name TEXT PRIMARY KEY, value INTEGER)`],
      [`CREATE TABLE IF NOT EXISTS ${LISTS} (name TEXT, value INTEGER)`],
    ]);
  }

  /** `strong` is the one linearizable level that every version knows, and an unknown level silently means `weak`. */
  async read(key: string, level = 'strong'): Promise<Value> {
    const [result] = await this.#post(`/db/query?level=${level}`, [select(key)]);
    return result?.values?.[0]?.[1] ?? null;
  }

  async write(key: string, value: number): Promise<void> {
    await this.execute(replace(key, value));
  }

  async compareAndSwap(key: string, expected: Value, next: number): Promise<boolean> {
    const changed = await this.execute(
      expected === null
        ? [`INSERT OR IGNORE INTO ${REGISTERS} VALUES (?, ?)`, key, next]
        : [`UPDATE ${REGISTERS} SET value = ? WHERE name = ? AND value = ?`, next, key, expected],
    );
    return changed > 0;
  }

  async append(key: string, value: number): Promise<void> {
    await this.execute([`INSERT INTO ${LISTS} VALUES (?, ?)`, key, value]);
  }

  async transact({ read, write }: Transaction): Promise<Transaction> {
    const results = await this.#post('/db/request?transaction&level=strong', [
      ...Object.keys(read).map(select),
      ...Object.entries(write).map(([key, value]) => replace(key, value)),
    ]);
    return { read: { ...read, ...Object.fromEntries(results.flatMap(({ values }) => values ?? [])) }, write };
  }

  async readOwnCopy(prefix: string): Promise<Copy> {
    const selects = [REGISTERS, LISTS].map((table): Statement => {
      const sql = `SELECT name, value FROM ${table} WHERE name >= ? AND name < ? ORDER BY rowid`;
      return [sql, prefix, `${prefix}\x7f`];
    });
    const [registers, items] = await this.#post('/db/query?level=none', selects);
    const lists: Record<string, number[]> = {};
    for (const [key, value] of items?.values ?? []) (lists[key] ??= []).push(value);
    return { ...Object.fromEntries(registers?.values ?? []), ...lists };
  }

  async status(): Promise<NodeStatus> {
    const body = this.bodyOf(await this.send('GET', '/status'));
    // As a JSON number, a term above 2^53 would be rounded.
    const exact = body.replace(/"term":\s*(\d+)/g, '"term":"$1"');
    const { raft } = (JSON.parse(exact) as { store: { raft: Record<'state' | 'term', string> } }).store;
    return { leads: raft.state === 'Leader', term: raft.term };
  }

  /**
   * A node answers so before it proposes or forwards anything. No other error proves that a write had no effect,
   * not even "not leader": a follower may forward a write several times, and reports only its last attempt.
   */
  protected isRefusal({ status, body }: HttpResponse): boolean {
    return status === 401 || (status === 503 && body.trim() === 'leader not found');
  }

  /** Returns the number of rows that changed. */
  protected async execute(statement: Statement): Promise<number> {
    const [result] = await this.#post('/db/execute', [statement]);
    return result?.rows_affected ?? 0;
  }

  /** Most failures come back inside a 200, for the whole request or for one statement. */
  async #post(path: string, statements: readonly Statement[]): Promise<readonly Result[]> {
    const response = await this.send('POST', path, JSON.stringify(statements));
    const body = this.bodyOf(response);
    const { error, results = [] } = JSON.parse(body) as { error?: string; results?: Result[] };
    const failure = error ?? results.find((result) => result.error !== undefined)?.error;
    if (failure !== undefined) throw new Error(failure);
    if (results.length !== statements.length) throw new Error(describeResponse(response));
    return results;
  }
}
