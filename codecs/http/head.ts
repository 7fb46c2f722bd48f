import httpParser from 'http-parser-js';
import type { Input, Parser } from '../input.ts';

const { HTTPParser } = httpParser;

const LONGEST_HEAD = 64 * 1024;
const SKIP_BODY = 2;

export interface Head {
  /** The head as it was written, in Latin-1. */
  readonly text: string;
  readonly method?: string;
  readonly url?: string;
  readonly status?: number;
  /** By lower-case name. */
  readonly headers: ReadonlyMap<string, string>;
}

export function* readHead(input: Input, kind: 'REQUEST' | 'RESPONSE'): Parser<Head> {
  // A TLS client waits for an answer before it sends a line ending, so the first byte must decide.
  let text = (yield* input.takeSome(1)).toString('latin1');
  if (!/[A-Z]/.test(text)) {
    throw new Error(text === '\x16' || text === '\x15' ? 'it is TLS' : 'it is not HTTP');
  }
  while (!/\n\r?\n$/.test(text.slice(-3))) text += yield* input.takeLine(LONGEST_HEAD - text.length);

  let head: Head | undefined;
  const parser = new HTTPParser(kind);
  parser[HTTPParser.kOnHeadersComplete] = ({ method, url, statusCode, headers: list }) => {
    const headers = new Map<string, string>();
    for (let index = 0; index < list.length; index += 2) {
      headers.set(list[index]?.toLowerCase() ?? '', list[index + 1] ?? '');
    }
    head = { text, method: HTTPParser.methods[method], url, status: statusCode, headers };
    return SKIP_BODY;
  };
  parser.execute(Buffer.from(text, 'latin1'));
  if (!head) throw new Error('it is not HTTP');
  return head;
}

/** How the body after a head is delimited: in chunks, or by a length (which is endless if only the close ends it). */
export function framingOf({ status, headers }: Head): 'chunked' | number {
  if (status !== undefined && (status < 200 || status === 204 || status === 304)) return 0;
  if (headers.get('transfer-encoding')?.toLowerCase() === 'chunked') return 'chunked';
  const length = headers.get('content-length');
  if (length === undefined) return status === undefined ? 0 : Infinity;
  if (!/^\d{1,15}$/.test(length)) throw new Error('an HTTP Content-Length is not a number');
  return Number(length);
}

export function withContentLength(head: Head, length: number): Buffer {
  return Buffer.from(head.text.replace(/^(content-length:[ \t]*)\d+/im, `$1${length}`), 'latin1');
}
