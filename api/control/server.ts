import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdtempSync } from 'node:fs';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, ListenOptions } from 'node:net';
import { join } from 'node:path';
import { EnvironmentError, InputError, messageOf } from '../../model/errors.ts';
import { announce, type Address } from './address.ts';
import type { Control } from './control.ts';
import { admit, Refusal } from './guard.ts';
import { answer } from './routes.ts';

/** On macOS; Linux allows a few more. Node cuts a longer path short without a word. */
const LONGEST_SOCKET_PATH_BYTES = 103;

/** For sending a request. Its answer may take any time. */
const REQUEST_DEADLINE_MS = 30_000;

export interface Place {
  readonly out: string;
  /** Where the socket may go. Whoever gives it removes it. */
  readonly scratch: string;
  /** A port on 127.0.0.1 to listen on as well, or 0 for any. */
  readonly port?: number;
}

/** Serves the API until it is closed. */
export async function serve(
  control: Control,
  { out, scratch, port }: Place,
): Promise<Address & { close: () => void }> {
  const cleanups: (() => void)[] = [];
  const close = (): void => cleanups.forEach((cleanup) => cleanup());
  const listen = async (where: ListenOptions, token?: string): Promise<Server> => {
    const server = createServer(
      { requestTimeout: REQUEST_DEADLINE_MS },
      (request, response) => void respond(control, request, response, token),
    );
    cleanups.push(() => server.close().closeAllConnections());
    await once(server.listen(where), 'listening');
    return server;
  };

  try {
    const address: Address = {};
    // The folder is its owner's alone, so nobody gets in before the socket has its mode.
    const path = join(mkdtempSync(join(scratch, 'api-')), 'socket');
    if (Buffer.byteLength(path) <= LONGEST_SOCKET_PATH_BYTES) {
      await listen({ path });
      chmodSync((address.socket = path), 0o600);
    }
    if (port !== undefined || address.socket === undefined) {
      address.token = randomBytes(32).toString('hex');
      const server = await listen({ host: '127.0.0.1', port: port ?? 0 }, address.token);
      address.port = (server.address() as AddressInfo).port;
    }
    cleanups.push(announce(out, address));
    return { ...address, close };
  } catch (error) {
    close();
    throw new EnvironmentError(`cannot open the control API: ${messageOf(error)}`);
  }
}

async function respond(
  control: Control,
  request: IncomingMessage,
  response: ServerResponse,
  token?: string,
): Promise<void> {
  let body: object;
  try {
    admit(request, token);
    body = await answer(control, request);
  } catch (error) {
    response.statusCode = error instanceof Refusal ? error.status : error instanceof InputError ? 400 : 503;
    body = { error: messageOf(error) };
  }
  response.setHeader('content-type', 'application/json').setHeader('x-content-type-options', 'nosniff');
  response.end(`${JSON.stringify(body)}\n`);
}
