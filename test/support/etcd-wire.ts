/** Writes etcd's peer traffic as a sender would, by hand and without the codec, so that the two can be compared. */
function varint(value: bigint) {
  const bytes = [];
  for (; value > 127n; value >>= 7n) bytes.push(Number(value & 127n) | 128);
  return Buffer.of(...bytes, Number(value));
}

/** Like etcd 3.7, it leaves out a field that is zero. */
const number = (field: number, value: bigint) =>
  value === 0n ? Buffer.of() : Buffer.concat([Buffer.of(field << 3), varint(value)]);
const bytes = (field: number, value: Buffer) =>
  Buffer.concat([Buffer.of((field << 3) | 2), varint(BigInt(value.length)), value]);

export function u64(value: number | bigint) {
  const buffer = Buffer.alloc(8);
  buffer.writeBigUInt64BE(BigInt(value));
  return buffer;
}

export const sized = (content: Buffer) => Buffer.concat([u64(content.length), content]);

export const FROM = 0xded833d768257e01n;
export const TO = 0x1d5a0a2a21f9d0dn;

type Entry = { term: bigint; index: bigint; data: Buffer };
type Append = Record<'term' | 'logTerm' | 'index' | 'commit', bigint> & { entries: Entry[] };

export const encodeEntry = ({ term, index, data }: Entry) =>
  Buffer.concat([number(2, term), number(3, index), bytes(4, data)]);

export function encodeMessage({
  type = 3n,
  term = 0n,
  logTerm = 0n,
  index = 0n,
  commit = 0n,
  entries = [] as Entry[],
}) {
  const fields = [
    number(1, type),
    number(2, TO),
    number(3, FROM),
    number(4, term),
    number(5, logTerm),
    number(6, index),
  ];
  return Buffer.concat([
    ...fields,
    ...entries.map((entry) => bytes(7, encodeEntry(entry))),
    number(8, commit),
  ]);
}

/** Returns an encoder for one msgappv2 stream, which uses the compact form whenever etcd would. */
export function appendEncoder() {
  let [term, index] = [0n, 0n];
  return (message: Append) => {
    const fits = message.index === index && message.logTerm === term && message.term === term;
    [term, index] = [message.term, message.index + BigInt(message.entries.length)];
    if (!fits) return Buffer.concat([Buffer.of(2), sized(encodeMessage(message))]);
    const entries = message.entries.map((entry) => sized(encodeEntry(entry)));
    return Buffer.concat([Buffer.of(1), u64(entries.length), ...entries, u64(message.commit)]);
  };
}

export function chunked(body: Buffer, lengths: number[]) {
  const parts = [];
  for (let offset = 0, turn = 0; offset < body.length; turn++) {
    const chunk = body.subarray(offset, offset + lengths[turn % lengths.length]);
    parts.push(Buffer.from(`${chunk.length.toString(16)}\r\n`), chunk, Buffer.from('\r\n'));
    offset += chunk.length;
  }
  return Buffer.concat(parts);
}

export const LAST_CHUNK = Buffer.from('0\r\n\r\n');
export const STREAM_RESPONSE = Buffer.from('HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n');

export function streamRequest(kind: string) {
  const headers = `X-Raft-To: ${FROM.toString(16)}\r\nX-Server-From: ${TO.toString(16)}`;
  return Buffer.from(`GET /raft/stream/${kind}/${TO.toString(16)} HTTP/1.1\r\n${headers}\r\n\r\n`);
}

export function pipelinePost(body: Buffer) {
  return Buffer.concat([Buffer.from(`POST /raft HTTP/1.1\r\nContent-Length: ${body.length}\r\n\r\n`), body]);
}

export const SNAPSHOT_HEAD = Buffer.from(
  'POST /raft/snapshot HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n',
);
