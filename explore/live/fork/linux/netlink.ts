/** Just enough of rtnetlink, over a blocking socket. */
import { readSync, writeSync } from 'node:fs';
import { getSystemErrorName } from 'node:util';

const HEADER_BYTES = 16;
const LARGEST_READ_BYTES = 65_536;

const [ERROR, DONE] = [2, 3];
const [REQUEST, ACKNOWLEDGE, DUMP] = [0x1, 0x4, 0x300];

export const CREATE = 0x400;
export const REPLACE = 0x100;

const aligned = (length: number): number => Math.ceil(length / 4) * 4;

export function attribute(type: number, ...parts: readonly Buffer[]): Buffer {
  const value = Buffer.concat(parts);
  const header = Buffer.from(Uint16Array.of(4 + value.length, type).buffer);
  return Buffer.concat([header, value], aligned(header.length + value.length));
}

export function attributesOf(bytes: Buffer): Map<number, Buffer> {
  const attributes = new Map<number, Buffer>();
  for (let rest = bytes; rest.length > 0; rest = rest.subarray(aligned(rest.readUInt16LE()))) {
    attributes.set(rest.readUInt16LE(2), rest.subarray(4, rest.readUInt16LE()));
  }
  return attributes;
}

/** The bodies of all the objects of one kind. */
export function dump(socket: number, type: number): Buffer[] {
  return exchange(socket, type, DUMP, Buffer.alloc(16));
}

export function change(socket: number, type: number, flags: number, ...body: readonly Buffer[]): void {
  exchange(socket, type, flags | ACKNOWLEDGE, Buffer.concat(body));
}

function exchange(socket: number, type: number, flags: number, body: Buffer): Buffer[] {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(HEADER_BYTES + body.length);
  header.writeUInt16LE(type, 4);
  header.writeUInt16LE(flags | REQUEST, 6);
  writeSync(socket, Buffer.concat([header, body]));

  const replies: Buffer[] = [];
  for (;;) {
    const buffer = Buffer.alloc(LARGEST_READ_BYTES);
    const read = buffer.subarray(0, readSync(socket, buffer));
    for (let rest = read; rest.length > 0; rest = rest.subarray(aligned(rest.readUInt32LE()))) {
      const reply = rest.subarray(HEADER_BYTES, rest.readUInt32LE());
      if (![ERROR, DONE].includes(rest.readUInt16LE(4))) replies.push(reply);
      else if (reply.readInt32LE() >= 0) return replies;
      else {
        throw new Error(`the netlink request ${type} failed with ${getSystemErrorName(reply.readInt32LE())}`);
      }
    }
  }
}
