import { Agent, createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { PassThrough, pipeline } from 'node:stream';
import httpProxy from 'http-proxy';
import type { Side } from '../../codecs/codec.ts';
import type { ClientLink } from '../../model/cluster.ts';
import type { Request, RequestPoint } from '../../model/sequence/request.ts';
import type { AppliedFault, RequestRecord } from '../../model/records/trace.ts';
import type { Wait } from '../delivery/lane.ts';
import { peekBytes } from './peek.ts';
import type { Tracer } from '../observation/tracer.ts';

/** Whether a head is too long is for the member to say. */
const LONGEST_HEAD_BYTES = 1024 * 1024;

/** So much of a delayed request's body is kept, and reaches the member even if its client has given up. */
const KEPT_BODY_BYTES = 16 * 1024 * 1024;

const HTTP2_START = 'PRI';

/** What a step does to a request or a response. */
export interface Interference {
  readonly faults: readonly AppliedFault[];
  readonly until: Wait;
  /** Told of a connection that the step has left silent. */
  readonly stalled: (connection: { reset(): void }) => void;
}

export interface ClientPortParts {
  readonly tracer: Tracer;
  readonly nextId: () => number;
  readonly reach: (at: RequestPoint, request: Request) => Interference | undefined;
  readonly onWarning: (text: string) => void;
}

type Exchange = Request & Pick<RequestRecord, 'id'>;

/** Passes on what clients send to one member. HTTP/1 is traced and can be disturbed, and anything else goes unread. */
export class ClientPort {
  readonly #agent = new Agent({ keepAlive: true, noDelay: true });
  readonly #exchanges = new WeakMap<IncomingMessage, Exchange>();
  readonly #proxy: httpProxy;
  readonly #server = createServer(
    { maxHeaderSize: LONGEST_HEAD_BYTES, keepAliveTimeout: 0, requireHostHeader: false },
    (request, response) => void this.#onRequest(request, response).catch(() => reset(request.socket)),
  );

  constructor(
    private readonly link: ClientLink,
    private readonly parts: ClientPortParts,
  ) {
    const target = { host: link.member.address, port: link.proxy.port };
    this.#proxy = httpProxy.createProxyServer({ target, agent: this.#agent, selfHandleResponse: true });
    // The library would tidy the path, and two slashes in a key are not one.
    this.#proxy.on('proxyReq', (onward, request) => (onward.path = request.url ?? '/'));
    this.#proxy.on('proxyRes', (answer, request, response) => {
      this.#onResponse(answer, request, response).catch(() => reset(request.socket));
    });
    // An error page of ours would pass for the member's answer.
    this.#proxy.on('error', (_, request) => reset(request.socket));
    this.#server.on('upgrade', (request, socket, head) => {
      try {
        this.#proxy.ws(request, socket, head);
      } catch {
        reset(request.socket);
      }
    });
  }

  async join({ dialer, listener }: Record<Side, Socket>): Promise<void> {
    const start = (await peekBytes(dialer, listener, HTTP2_START.length))?.toString('latin1');
    if (start !== undefined && /^[A-Z]/.test(start) && start !== HTTP2_START) {
      // That connection only showed that the member listens; the agent makes its own.
      listener.destroy();
      this.#server.emit('connection', dialer);
      dialer.resume();
      return;
    }
    if (start !== undefined) {
      this.parts.onWarning(
        'clients that speak something other than HTTP/1, such as gRPC, pass untraced, and faults on requests miss them',
      );
    }
    pipeline(dialer, listener, dialer, () => listener.destroy());
  }

  close(): void {
    this.#agent.destroy();
  }

  async #onRequest(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '' } = request;
    const exchange = {
      id: this.parts.nextId(),
      node: this.link.node,
      method,
      path: url.replace(/\?.*/s, ''),
    };
    this.#exchanges.set(request, exchange);
    // Node has already told the client to continue.
    delete request.headers.expect;
    // Trailers are not passed on, and Node throws if one is announced that cannot follow.
    delete request.headers.trailer;
    const body = request.pipe(new PassThrough({ highWaterMark: KEPT_BODY_BYTES }));
    if (await this.#passes('request', exchange, request.socket)) {
      this.#proxy.web(request, response, { buffer: body });
    }
  }

  async #onResponse(
    answer: IncomingMessage,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const { statusCode: status = 0, statusMessage, rawHeaders } = answer;
    const exchange = this.#exchanges.get(request);
    answer.on('error', () => reset(request.socket));
    if (exchange && !(await this.#passes('response', { ...exchange, status }, request.socket))) {
      answer.destroy();
      return;
    }
    response.sendDate = false;
    response.writeHead(status, statusMessage, withoutFraming(rawHeaders)).flushHeaders();
    pipeline(answer, response, () => undefined);
  }

  /** Traces it and waits out its faults. If it is to be lost, its client's connection is dealt with. */
  async #passes(
    kind: RequestRecord['kind'],
    exchange: Exchange & Pick<RequestRecord, 'status'>,
    client: Socket,
  ): Promise<boolean> {
    const { tracer, reach } = this.parts;
    const { faults = [], until, stalled } = reach(`client-${kind}`, exchange) ?? {};
    tracer.add({ kind, ms: tracer.now(), ...exchange, faults: faults.length > 0 ? faults : undefined });
    await until;
    const drop = faults.find(({ fault }) => fault === 'drop');
    if (drop?.by === 'stall') stalled?.({ reset: () => reset(client) });
    else if (drop) reset(client);
    return !drop;
  }
}

/** Node chooses the framing that this client's version of HTTP allows. */
function withoutFraming(rawHeaders: readonly string[]): string[] {
  return rawHeaders.filter(
    (_, index) => rawHeaders[index - (index % 2)]?.toLowerCase() !== 'transfer-encoding',
  );
}

function reset(socket: Socket): void {
  if (!socket.destroyed) socket.resetAndDestroy();
}
