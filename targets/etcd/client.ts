import type { Lease } from '../../workloads/lease/operations.ts';
import type { Value } from '../../workloads/register/operations.ts';
import type { Transaction } from '../../workloads/transaction/operations.ts';
import type { Stream } from '../../workloads/watch/operations.ts';
import type { OnRevision } from '../../model/records/history.ts';
import type { Fingerprint, NodeStatus } from '../../model/records/observations.ts';
import type { Client } from '../clients/client.ts';
import {
  COMPACT,
  DELETE,
  GRANT,
  HASH,
  KEEP_ALIVE,
  PUT,
  RANGE,
  STATUS,
  TXN,
  WATCH,
  type Header,
  type Method,
} from './api.ts';
import { EtcdConnection, metadataWith } from './connection.ts';
import { Watcher } from './watch.ts';

function keysUnder(prefix: string): { key: string; rangeEnd: string } {
  return { key: prefix, rangeEnd: `${prefix}\x7f` };
}

export class EtcdClient extends EtcdConnection implements Client {
  async read(key: string, level?: string, onRevision?: OnRevision): Promise<Value> {
    const request = { key, serializable: level === 'serializable' };
    const [found] = (await this.#callStore(RANGE, request, onRevision)).kvs;
    return found ? Number(found.value) : null;
  }

  async write(key: string, value: number, onRevision?: OnRevision): Promise<void> {
    await this.#callStore(PUT, { key, value: String(value) }, onRevision);
  }

  async erase(key: string, onRevision?: OnRevision): Promise<string[]> {
    const request = { ...(key.endsWith('/') ? keysUnder(key) : { key }), prevKv: true };
    return (await this.#callStore(DELETE, request, onRevision)).prevKvs.map((erased) => erased.key);
  }

  async compareAndSwap(
    key: string,
    expected: Value,
    next: number,
    onRevision?: OnRevision,
  ): Promise<boolean> {
    const operand =
      expected === null ? { target: 'VERSION', version: 0 } : { target: 'VALUE', value: String(expected) };
    const request = { compare: [{ key, ...operand }], success: [{ put: { key, value: String(next) } }] };
    return (await this.#callStore(TXN, request, onRevision)).succeeded;
  }

  async grant(key: string, ttlMs: number): Promise<Lease> {
    const { id, ttl } = await this.call(GRANT, { ttl: Math.ceil(ttlMs / 1000) });
    await this.call(PUT, { key, lease: id });
    return { id, ttlMs: Number(ttl) * 1000 };
  }

  async renew(id: string): Promise<Lease | undefined> {
    // A follower checks the token again each time that it forwards the renewal.
    const { ttl } = await this.login.sendOnce((token) => this.send(KEEP_ALIVE, { id }, token));
    const ttlMs = Number(ttl) * 1000;
    return ttlMs > 0 ? { id, ttlMs } : undefined;
  }

  async listKeys(prefix: string): Promise<string[]> {
    return (await this.call(RANGE, keysUnder(prefix))).kvs.map(({ key }) => key);
  }

  async transact({ read, write }: Transaction, onRevision?: OnRevision): Promise<Transaction> {
    const success = [
      ...Object.keys(read).map((key) => ({ range: { key } })),
      ...Object.entries(write).map(([key, value]) => ({ put: { key, value: String(value) } })),
    ];
    const { header, responses } = await this.#callStore(TXN, { success }, onRevision);
    const found = responses.flatMap(({ range }) => range?.kvs ?? []);
    const values = Object.fromEntries(found.map(({ key, value }) => [key, Number(value)]));
    return { read: { ...read, ...values }, write, revision: Number(header.revision) };
  }

  watch(prefix: string, stream: Stream): Promise<Stream> {
    return this.login.send((token) => {
      const { path, serialize, deserialize } = WATCH;
      const call = this.grpc.makeBidiStreamRequest(path, serialize, deserialize, metadataWith(token));
      this.open.add(call);
      return new Watcher(call, keysUnder(prefix), stream).follow().finally(() => this.open.delete(call));
    });
  }

  async compact(revision?: number): Promise<void> {
    await this.call(COMPACT, { revision: revision ?? (await this.call(STATUS, {})).header.revision });
  }

  async readOwnCopy(prefix: string): Promise<Record<string, number>> {
    const { kvs } = await this.call(RANGE, { ...keysUnder(prefix), serializable: true });
    return Object.fromEntries(kvs.map(({ key, value }) => [key, Number(value)]));
  }

  async fingerprint(key: string): Promise<Fingerprint> {
    const [written] = (await this.call(RANGE, { key, serializable: true })).kvs;
    if (!written) throw new Error(`it lacks ${key}`);
    const revision = Number(written.modRevision);
    // Only root may ask for a hash, and only of a revision that has not been compacted.
    const answer = await this.call(HASH, { revision }).catch(() => undefined);
    return { revision, hash: answer && { value: answer.hash, compactedTo: Number(answer.compactRevision) } };
  }

  async status(): Promise<NodeStatus> {
    const { header, leader, raftTerm } = await this.call(STATUS, {});
    return { leads: leader === header.memberId, term: raftTerm };
  }

  async #callStore<Response extends { readonly header: Header }>(
    method: Method<Response>,
    request: object,
    onRevision?: OnRevision,
  ): Promise<Response> {
    const response = await this.call(method, request);
    onRevision?.(Number(response.header.revision));
    return response;
  }
}
