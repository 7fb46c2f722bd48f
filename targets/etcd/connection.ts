import { createSecureContext } from 'node:tls';
import { Client as GrpcClient, connectivityState, credentials, Metadata } from '@grpc/grpc-js';
import type { ServiceError } from '@grpc/grpc-js';
import type { ClientSettings } from '../target.ts';
import { AUTHENTICATE, type Method } from './api.ts';
import { Login, type Token } from './login.ts';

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

export function metadataWith(token: Token): Metadata {
  const metadata = new Metadata();
  if (token !== undefined) metadata.set('token', token);
  return metadata;
}

/** The error without the times and addresses, which differ in each call. */
export function plainError(error: ServiceError | null): Error {
  return new Error(error?.message.replace(/^\d+ /, '').replace(/( after [\d.]+s)?,.*$/s, ''));
}

/** The base of all that calls one member's gRPC API, and logs in when it is asked to. */
export abstract class EtcdConnection {
  protected readonly grpc: GrpcClient;
  protected readonly login: Login;
  /** The calls that `close` cancels. */
  protected readonly open = new Set<{ cancel(): void }>();
  readonly #timeoutMs: number;

  constructor(settings: ClientSettings) {
    const { address, port, timeoutMs, tls } = settings;
    this.#timeoutMs = timeoutMs;
    const security = tls
      ? credentials.createFromSecureContext(createSecureContext(tls), { rejectUnauthorized: false })
      : credentials.createInsecure();
    // TLS allows no address as a server name.
    const options = { ...CHANNEL_OPTIONS, ...(tls && { 'grpc.ssl_target_name_override': 'etcd' }) };
    this.grpc = new GrpcClient(`ipv4:${address}:${port}`, security, options);
    this.login = new Login(
      settings,
      async (name, password) => (await this.send(AUTHENTICATE, { name, password })).token,
    );
  }

  isConnected(): boolean {
    return this.grpc.getChannel().getConnectivityState(true) === connectivityState.READY;
  }

  close(): void {
    this.login.close();
    for (const call of this.open) call.cancel();
    this.grpc.close();
  }

  protected call<Response>(method: Method<Response>, request: object): Promise<Response> {
    return this.login.send((token) => this.send(method, request, token));
  }

  protected send<Response>(
    { path, serialize, deserialize }: Method<Response>,
    request: object,
    token?: Token,
  ): Promise<Response> {
    return new Promise((resolve, reject) => {
      const call = this.grpc.makeUnaryRequest(
        path,
        serialize,
        deserialize,
        request,
        metadataWith(token),
        this.callOptions(),
        (error, response) => {
          this.open.delete(call);
          if (response !== undefined) resolve(response);
          else reject(plainError(error));
        },
      );
      this.open.add(call);
    });
  }

  protected callOptions(): { deadline: number } {
    return { deadline: Date.now() + this.#timeoutMs };
  }
}
