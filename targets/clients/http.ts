import { Agent, request, type ClientRequest } from 'node:http';
import { connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { Refused } from '../../model/errors.ts';
import type { ClientSettings } from '../target.ts';

const LONGEST_ERROR = 200;

export interface HttpResponse {
  readonly status: number;
  readonly body: string;
  readonly location?: string;
}

/** One line about a response that was not the expected one. */
export function describeResponse({ status, body }: HttpResponse): string {
  return `HTTP ${status}: ${body.trim().split('\n', 1).join().slice(0, LONGEST_ERROR)}`;
}

/**
 * The base of a client that speaks HTTP to its member. Each request is sent once and no redirect is followed, so the
 * history shows all that was asked.
 */
export abstract class HttpClient {
  readonly #agent = Object.assign(new Agent({ keepAlive: true }), { createConnection: () => this.#dial() });
  readonly #established = new WeakSet<Socket>();
  readonly #open = new Set<ClientRequest>();
  #probe: Socket | undefined;
  #isListening = false;
  #isClosed = false;

  constructor(
    private readonly settings: ClientSettings,
    private readonly headers: Readonly<Record<string, string>>,
  ) {}

  /** Whether the last attempt to connect succeeded. If not, another one starts. */
  isConnected(): boolean {
    if (!this.#isListening && !this.#isClosed && !this.#probe) {
      const probe = this.#dial(() => probe.destroy());
      this.#probe = probe.setTimeout(this.settings.timeoutMs, () => probe.destroy());
      probe.on('close', () => (this.#probe = undefined));
    }
    return this.#isListening && !this.#isClosed;
  }

  /** Whether an error response proves that the request had no effect. */
  protected abstract isRefusal(response: HttpResponse): boolean;

  /** Throws unless the request succeeded. */
  protected bodyOf(response: HttpResponse): string {
    if (response.status === 200) return response.body;
    throw new (this.isRefusal(response) ? Refused : Error)(describeResponse(response));
  }

  /** Rejects with `Refused` only if there never was a connection on which the request could have left. */
  protected send(
    method: string,
    path: string,
    body?: string,
    timeoutMs = this.settings.timeoutMs,
    headers = this.headers,
  ): Promise<HttpResponse> {
    if (this.#isClosed) return Promise.reject(new Refused('the client is closed'));
    const { address: host, port } = this.settings;
    const sent = request({ host, port, method, path, headers, agent: this.#agent });
    this.#open.add(sent);
    const timer = setTimeout(() => sent.destroy(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
    return new Promise<HttpResponse>((resolve, reject) => {
      sent.on('error', (error) => {
        const neverLeft = sent.socket !== null && !this.#established.has(sent.socket);
        reject(neverLeft ? new Refused(error.message) : error);
      });
      sent.on('response', (response) => {
        const {
          statusCode: status = 0,
          headers: { location },
        } = response;
        text(response).then((answer) => resolve({ status, body: answer, location }), reject);
      });
      sent.end(body);
    }).finally(() => {
      clearTimeout(timer);
      this.#open.delete(sent);
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#probe?.destroy();
    for (const sent of this.#open) sent.destroy(new Error('the client was closed'));
    this.#agent.destroy();
  }

  #dial(onEstablished?: () => void): Socket {
    const { address: host, port, tls } = this.settings;
    const socket = tls
      ? connectTls({ host, port, ...tls, rejectUnauthorized: false })
      : connect({ host, port });
    socket.setNoDelay();
    socket.once(tls ? 'secureConnect' : 'connect', () => {
      this.#established.add(socket);
      this.#isListening = true;
      onEstablished?.();
    });
    socket.on('error', () => {
      if (!this.#established.has(socket)) this.#isListening = false;
    });
    return socket;
  }
}
