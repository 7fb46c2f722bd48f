import { createSecureContext } from 'node:tls';
import { Client as GrpcClient, connectivityState, credentials, Metadata } from '@grpc/grpc-js';
import type { Lease } from '../../workloads/lease/operations.ts';
import type { Value } from '../../workloads/register/operations.ts';
import type { Transaction } from '../../workloads/transaction/operations.ts';
import type { Stream } from '../../workloads/watch/operations.ts';
import type { OnRevision } from '../../model/records/history.ts';
import type { Fingerprint, NodeStatus } from '../../model/records/observations.ts';
import type { Client } from '../clients/client.ts';
import type { ClientSettings } from '../target.ts';
import {
  AUTHENTICATE,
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
import { Login, type Token } from './login.ts';
import { Watcher } from './watch.ts';

const CHANNEL_OPTIONS = {
  // A retry that the history does not show would make one write look like two.
  'grpc.enable_retries': 0,
  'grpc.enable_http_proxy': 0,
  'grpc.enable_channelz': 0,
  'grpc.use_local_subchannel_pool': 1,
  'grpc.initial_reconnect_backoff_ms': 25,
  'grpc.max_reconnect_backoff_ms': 100,
  'grpc.max_receive_message_length': -1,
};

function keysUnder(prefix: string): { key: string; rangeEnd: string } {
  return { key: prefix, rangeEnd: `${prefix}\x7f` };
}

function metadataWith(token: Token): Metadata {
  const metadata = new Metadata();
  if (token !== undefined) metadata.set('token', token);
  return metadata;
}

export class EtcdClient implements Client {
  readonly #grpc: GrpcClient;
  readonly #login: Login;
  readonly #timeoutMs: number;
  readonly #open = new Set<{ cancel(): void }>();

  constructor(settings: ClientSettings) {
    const { address, port, timeoutMs, tls } = settings;
    this.#timeoutMs = timeoutMs;
    const security = tls
      ? credentials.createFromSecureContext(createSecureContext(tls), { rejectUnauthorized: false })
      : credentials.createInsecure();
    // TLS allows no address as a server name.
    const options = { ...CHANNEL_OPTIONS, ...(tls && { 'grpc.ssl_target_name_override': 'etcd' }) };
    this.#grpc = new GrpcClient(`ipv4:${address}:${port}`, security, options);
    this.#login = new Login(
      settings,
      async (name, password) => (await this.#send(AUTHENTICATE, { name, password })).token,
    );
  }

  isConnected(): boolean {
    return this.#grpc.getChannel().getConnectivityState(true) === connectivityState.READY;
  }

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
    const { id, ttl } = await this.#call(GRANT, { ttl: Math.ceil(ttlMs / 1000) });
    await this.#call(PUT, { key, lease: id });
    return { id, ttlMs: Number(ttl) * 1000 };
  }

  async renew(id: string): Promise<Lease | undefined> {
    // A follower checks the token again each time that it forwards the renewal.
    const { ttl } = await this.#login.sendOnce((token) => this.#send(KEEP_ALIVE, { id }, token));
    const ttlMs = Number(ttl) * 1000;
    return ttlMs > 0 ? { id, ttlMs } : undefined;
  }

  async listKeys(prefix: string): Promise<string[]> {
    return (await this.#call(RANGE, keysUnder(prefix))).kvs.map(({ key }) => key);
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
    return this.#login.send((token) => {
      const { path, serialize, deserialize } = WATCH;
      const call = this.#grpc.makeBidiStreamRequest(path, serialize, deserialize, metadataWith(token));
      this.#open.add(call);
      return new Watcher(call, keysUnder(prefix), stream).follow().finally(() => this.#open.delete(call));
    });
  }

  async compact(revision?: number): Promise<void> {
    await this.#call(COMPACT, { revision: revision ?? (await this.#call(STATUS, {})).header.revision });
  }

  async readOwnCopy(prefix: string): Promise<Record<string, number>> {
    const { kvs } = await this.#call(RANGE, { ...keysUnder(prefix), serializable: true });
    return Object.fromEntries(kvs.map(({ key, value }) => [key, Number(value)]));
  }

  async fingerprint(key: string): Promise<Fingerprint> {
    const [written] = (await this.#call(RANGE, { key, serializable: true })).kvs;
    if (!written) throw new Error(`it lacks ${key}`);
    const revision = Number(written.modRevision);
    // Only root may ask for a hash, and only of a revision that has not been compacted.
    const answer = await this.#call(HASH, { revision }).catch(() => undefined);
    return { revision, hash: answer && { value: answer.hash, compactedTo: Number(answer.compactRevision) } };
  }

  async status(): Promise<NodeStatus> {
    const { header, leader, raftTerm } = await this.#call(STATUS, {});
    return { leads: leader === header.memberId, term: raftTerm };
  }

  close(): void {
    this.#login.close();
    for (const call of this.#open) call.cancel();
    this.#grpc.close();
  }

  async #callStore<Response extends { readonly header: Header }>(
    method: Method<Response>,
    request: object,
    onRevision?: OnRevision,
  ): Promise<Response> {
    const response = await this.#call(method, request);
    onRevision?.(Number(response.header.revision));
    return response;
  }

  #call<Response>(method: Method<Response>, request: object): Promise<Response> {
    return this.#login.send((token) => this.#send(method, request, token));
  }

  #send<Response>(
    { path, serialize, deserialize }: Method<Response>,
    request: object,
    token?: Token,
  ): Promise<Response> {
    return new Promise((resolve, reject) => {
      const options = { deadline: Date.now() + this.#timeoutMs };
      const call = this.#grpc.makeUnaryRequest(
        path,
        serialize,
        deserialize,
        request,
        metadataWith(token),
        options,
        (error, response) => {
          this.#open.delete(call);
          if (response !== undefined) resolve(response);
          else reject(new Error(error?.message.replace(/^\d+ /, '').replace(/( after [\d.]+s)?,.*$/s, '')));
        },
      );
      this.#open.add(call);
    });
  }
}
