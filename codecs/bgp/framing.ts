/** The header that every BGP message has (RFC 4271, 4.1). */
import { uints } from './fields.ts';

export const HEADER_BYTES = 19;

const MARKER = Buffer.alloc(16, 0xff);

/** In the order of their codes, which start at 1. */
export const MESSAGE_TYPES = ['OPEN', 'UPDATE', 'NOTIFICATION', 'KEEPALIVE', 'ROUTE-REFRESH'] as const;

export type MessageType = (typeof MESSAGE_TYPES)[number];

export interface RawMessage {
  readonly type: MessageType;
  readonly body: Buffer;
}

export function decodeHeader(header: Buffer): { type: MessageType; bodyBytes: number } {
  if (MARKER.compare(header, 0, MARKER.length) !== 0) throw new Error('a BGP message lacks its marker');
  const length = header.readUInt16BE(MARKER.length);
  const code = header.readUInt8(MARKER.length + 2);
  const type = MESSAGE_TYPES[code - 1];
  if (length < HEADER_BYTES) throw new Error(`a BGP message claims a length of ${length} bytes`);
  if (!type) throw new Error(`a BGP message has the unknown type ${code}`);
  return { type, bodyBytes: length - HEADER_BYTES };
}

export function encodeMessage(type: MessageType, ...body: readonly Uint8Array[]): Buffer {
  const length = body.reduce((sum, part) => sum + part.length, HEADER_BYTES);
  return Buffer.concat([MARKER, uints(2, length), uints(1, MESSAGE_TYPES.indexOf(type) + 1), ...body]);
}

export const KEEPALIVE = encodeMessage('KEEPALIVE');

/** Cuts a stream into messages, for one who speaks BGP itself. */
export class MessageSplitter {
  #rest: Buffer = Buffer.alloc(0);

  /** Returns the messages that these bytes complete, and throws if the stream is not BGP. */
  push(bytes: Buffer): RawMessage[] {
    const messages: RawMessage[] = [];
    let rest = this.#rest.length > 0 ? Buffer.concat([this.#rest, bytes]) : bytes;
    while (rest.length >= HEADER_BYTES) {
      const { type, bodyBytes } = decodeHeader(rest);
      const end = HEADER_BYTES + bodyBytes;
      if (rest.length < end) break;
      messages.push({ type, body: rest.subarray(HEADER_BYTES, end) });
      rest = rest.subarray(end);
    }
    this.#rest = rest;
    return messages;
  }
}
