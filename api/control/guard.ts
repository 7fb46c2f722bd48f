/** Who may use the API, and what they may send. */
import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { messageOf } from '../../model/errors.ts';

export const LARGEST_BODY_BYTES = 1024 * 1024;

/** An error with an HTTP status of its own. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Without a token, the connection came over the Unix socket, which only its owner can open. */
export function admit({ headers, socket }: IncomingMessage, token?: string): void {
  if (headers.origin !== undefined || headers['sec-fetch-site'] !== undefined) {
    throw new Refusal(403, 'web pages may not use this API');
  }
  if (token === undefined) return;
  // A page whose own name was made to resolve to 127.0.0.1 still sends that name.
  const hosts = ['127.0.0.1', 'localhost'].map((name) => `${name}:${socket.localPort}`);
  if (!hosts.includes(headers.host?.toLowerCase() ?? '')) {
    throw new Refusal(403, `expected the host ${hosts.join(' or ')}`);
  }
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  if (!timingSafeEqual(hash('sha256', given, 'buffer'), hash('sha256', token, 'buffer'))) {
    throw new Refusal(401, 'expected "Authorization: Bearer TOKEN", with the token in control.json');
  }
}

/** No HTML form can send this content type. */
export async function readJson(request: IncomingMessage): Promise<unknown> {
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? '')) {
    throw new Refusal(415, 'expected "Content-Type: application/json"');
  }
  const chunks: Buffer[] = [];
  let size = 0;
  // The rest of a body that is too large is still read, or its sender would get a reset in place of the answer.
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= LARGEST_BODY_BYTES) chunks.push(chunk);
  }
  if (size > LARGEST_BODY_BYTES) throw new Refusal(413, 'the request is larger than the limit of 1 MiB');
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch (error) {
    throw new Refusal(400, `the body is not JSON: ${messageOf(error)}`);
  }
}
