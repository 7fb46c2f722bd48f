/** The parts of etcd's raftpb that matching needs. Other fields stay in the bytes, untouched. */
import protobuf from 'protobufjs';
import type { LogEntry } from '../../model/message.ts';
import type { Rewrite } from '../codec.ts';

// Entries are declared as bytes, so that they move between frame kinds without being encoded again.
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Entry { optional int32 type = 1; optional uint64 term = 2; optional uint64 index = 3; optional bytes data = 4; }
  message SnapshotMetadata { optional uint64 index = 2; optional uint64 term = 3; }
  message Snapshot { optional SnapshotMetadata metadata = 2; }
  message Message {
    optional int32 type = 1;
    optional uint64 to = 2;
    optional uint64 from = 3;
    optional uint64 term = 4;
    optional uint64 logTerm = 5;
    optional uint64 index = 6;
    repeated bytes entries = 7;
    optional uint64 commit = 8;
    optional Snapshot snapshot = 9;
    optional bool reject = 10;
    optional uint64 rejectHint = 11;
    optional bytes context = 12;
  }
`);
const entryType = root.lookupType('Entry');
const messageType = root.lookupType('Message');

/** Both other types of entry are changes of the configuration. */
const ENTRY_NORMAL = 0;

export const MSG_APP = 3;
export const MSG_SNAP = 7;
export const MSG_HEARTBEAT = 8;

type Uint64Field = 'to' | 'from' | 'term' | 'logTerm' | 'index' | 'commit' | 'rejectHint';

/** A decoded message. An absent field reads as zero. */
export interface RaftMessage extends Readonly<Record<Uint64Field, bigint>> {
  readonly type: number;
  readonly entries: readonly RaftEntry[];
  readonly reject: boolean;
  readonly context?: Buffer;
  readonly snapshot?: { readonly index: bigint; readonly term: bigint };
}

export interface RaftEntry extends LogEntry {
  readonly encoded: Uint8Array;
}

type Position = Record<'index' | 'term', protobuf.Long>;

interface DecodedEntry extends Position {
  type: number;
  data: Uint8Array;
}

interface DecodedMessage extends Record<Uint64Field, protobuf.Long> {
  type: number;
  entries: Uint8Array[];
  reject: boolean;
  context: Uint8Array;
  snapshot: { metadata: Position | null } | null;
}

function toBigInt({ high, low }: protobuf.Long): bigint {
  if (high === 0) return low === 0 ? 0n : BigInt(low >>> 0);
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
}

export function decodeEntry(encoded: Uint8Array): RaftEntry {
  const { type, index, term, data } = entryType.decode(encoded) as unknown as DecodedEntry;
  // protobufjs gives absent bytes as a plain array.
  return {
    index: toBigInt(index),
    term: toBigInt(term),
    data: data.length > 0 ? data : new Uint8Array(),
    isMembership: type !== ENTRY_NORMAL || undefined,
    encoded,
  };
}

export function decodeMessage(encoded: Buffer): RaftMessage {
  const decoded = messageType.decode(encoded) as unknown as DecodedMessage;
  const metadata = decoded.type === MSG_SNAP ? decoded.snapshot?.metadata : undefined;
  return {
    type: decoded.type,
    to: toBigInt(decoded.to),
    from: toBigInt(decoded.from),
    term: toBigInt(decoded.term),
    logTerm: toBigInt(decoded.logTerm),
    index: toBigInt(decoded.index),
    entries: decoded.entries.map(decodeEntry),
    commit: toBigInt(decoded.commit),
    reject: decoded.reject,
    rejectHint: toBigInt(decoded.rejectHint),
    context: decoded.context.length > 0 ? Buffer.from(decoded.context) : undefined,
    snapshot: metadata ? { index: toBigInt(metadata.index), term: toBigInt(metadata.term) } : undefined,
  };
}

function encodeFields(fields: object): Buffer {
  // protobufjs takes a number of 64 bits as a decimal string.
  const values = Object.entries(fields).map(
    ([name, value]: [string, unknown]) => [name, typeof value === 'bigint' ? String(value) : value] as const,
  );
  return Buffer.from(messageType.encode(messageType.fromObject(Object.fromEntries(values))).finish());
}

/** Encodes the append that a compact frame stands for. */
export function encodeAppend(append: Omit<RaftMessage, 'type' | 'reject' | 'rejectHint'>): Buffer {
  const { to, from, term, logTerm, index, commit } = append;
  const entries = append.entries.map(({ encoded }) => encoded);
  return encodeFields({ type: MSG_APP, to, from, term, logTerm, index, commit, entries });
}

/** Replaces fields, or adds them where the sender left them out, and keeps every other byte. */
export function rewritten(encoded: Buffer, rewrite: Rewrite): Buffer {
  const numbers = Object.keys(rewrite).map((name) => messageType.fields[name]?.id);
  const kept: Uint8Array[] = [];
  const reader = protobuf.Reader.create(encoded);
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const tag = reader.uint32();
    reader.skipType(tag & 7);
    if (!numbers.includes(tag >>> 3)) kept.push(encoded.subarray(start, reader.pos));
  }
  return Buffer.concat([...kept, encodeFields(rewrite)]);
}
