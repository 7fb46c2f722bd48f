import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { request as httpsRequest } from 'node:https';

const LARGEST_RESPONSE_BYTES = 4 * 1024 * 1024;

export interface Response {
  readonly status: number;
  readonly retryAfter?: string;
  readonly body: string;
}

/**
 * Posts JSON to this URL and no other: no redirect is followed. `fetch` would give up after five minutes,
 * which a model on a CPU can need.
 */
export async function post(
  url: URL,
  headers: OutgoingHttpHeaders,
  json: object,
  signal: AbortSignal,
): Promise<Response> {
  const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    signal,
  });
  // A failure after the response has begun reaches us through the response too.
  request.on('error', () => undefined).end(JSON.stringify(json));
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > LARGEST_RESPONSE_BYTES) throw new Error('the response is larger than 4 MiB');
    chunks.push(chunk);
  }
  return {
    status: response.statusCode ?? 0,
    retryAfter: response.headers['retry-after'],
    body: Buffer.concat(chunks).toString(),
  };
}
