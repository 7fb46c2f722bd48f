/** Reads a connection from its middle. A stream lasts as long as its two members, so most captures miss its start. */
import { attempt } from '../../model/errors.ts';
import type { Codec, Decoder, Joined, Piece } from '../codec.ts';
import { sized } from './framing.ts';
import { decodeEntry, encodeAppend, type RaftEntry } from './raftpb.ts';

const REQUEST = /^(GET|POST) \/raft[/ ]/;
const CHUNK_SIZE = /^([0-9a-f]{1,8})\r\n/;

/** How each kind of frame begins, in hex: any tag, lengths of eight bytes, and the keys of a message's first two fields. */
const MESSAGE_FRAME = /^0{8}.{8}08..10/;
const FULL_FRAME = /^020{8}.{8}080310/;
const COMPACT_FRAME_WITH_ENTRIES = /^010{10}(?!0{6}).{6}0{8}/;

const FULL_TAG = Buffer.of(2);
const FIRST_ENTRY_OFFSET = 17;

export function join(codec: Codec, bytes: Buffer): Joined | undefined {
  const text = bytes.toString('latin1', 0, 16);
  if (REQUEST.test(text)) return { side: 'dialer', decoders: codec.open() };
  const [sizeLine, size] = CHUNK_SIZE.exec(text) ?? [];
  if (sizeLine === undefined || size === undefined) return undefined;

  const chunk = bytes.subarray(sizeLine.length, sizeLine.length + parseInt(size, 16));
  const start = chunk.toString('hex', 0, FIRST_ENTRY_OFFSET);
  if (MESSAGE_FRAME.test(start)) return openStream(codec, 'message');
  if (FULL_FRAME.test(start)) return openStream(codec, 'msgapp');
  const entry = COMPACT_FRAME_WITH_ENTRIES.test(start) ? firstEntryOf(chunk) : undefined;
  return entry && openStream(codec, 'msgapp', fullFrameBefore(entry));
}

function firstEntryOf(chunk: Buffer): RaftEntry | undefined {
  const entry = attempt(() => {
    const end = FIRST_ENTRY_OFFSET + chunk.readUInt32BE(FIRST_ENTRY_OFFSET - 4);
    return end <= chunk.length ? decodeEntry(chunk.subarray(FIRST_ENTRY_OFFSET, end)) : undefined;
  });
  return entry && entry.index > 0n && entry.term > 0n ? entry : undefined;
}

/** A frame is compact only where the entry before it is of the sender's term, so its first entry tells the position. */
function fullFrameBefore({ term, index }: RaftEntry): Buffer {
  const message = { from: 0n, to: 0n, term, logTerm: term, index: index - 1n, commit: 0n, entries: [] };
  return Buffer.concat([FULL_TAG, ...sized(encodeAppend(message))]);
}

/** Feeds the decoders a made-up HTTP request and response, in place of those that the capture missed. */
function openStream(codec: Codec, kind: 'message' | 'msgapp', firstFrame?: Buffer): Joined {
  const { dialer, listener } = codec.open();
  dialer.write(
    Buffer.from(`GET /raft/stream/${kind}/0 HTTP/1.1\r\nX-Raft-To: 0\r\nX-Server-From: 0\r\n\r\n`),
  );
  listener.write(Buffer.from('HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n'));
  if (firstFrame) {
    const sizeLine = Buffer.from(`${firstFrame.length.toString(16)}\r\n`);
    listener.write(Buffer.concat([sizeLine, firstFrame, Buffer.from('\r\n')]));
  }
  const joined: Decoder = {
    write: (bytes) => listener.write(bytes).map(withoutMadeUpIds),
    end: () => listener.end(),
  };
  return { side: 'listener', decoders: { dialer, listener: joined } };
}

/** A compact frame takes its two members from the opening. */
function withoutMadeUpIds(piece: Piece): Piece {
  if (piece.kind !== 'message' || piece.message.fields.from !== '0') return piece;
  const named = Object.entries(piece.message.fields).filter(([name]) => name !== 'from' && name !== 'to');
  const fields = Object.fromEntries(named);
  return { ...piece, message: { ...piece.message, sender: 'listener', receiver: 'dialer', fields } };
}
