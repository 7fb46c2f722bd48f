/** etcd-io/raft's `raftpb.Message` as a payload, whatever the method that carries it. */
import protobuf from 'protobufjs';
import QuickLRU from 'quick-lru';
import { attempt } from '../../model/errors.ts';
import { describe, travels } from '../etcd/describe.ts';
import { decodeMessage, rewritten } from '../etcd/raftpb.ts';
import type { Part, Payload } from './framing.ts';
import { ONLY_GROUP } from './places.ts';

const [VARINT, BYTES] = [0, 2];
const LAST_FIELD = 14;
const FIELDS_OF_BYTES = [7, 9, 12, 14];

/** The fields that the library always writes beside the type and the two ids, where that is not just the term. */
const WRITTEN = new Map([
  [2, [7]], // MsgProp
  [3, [4, 5, 6, 8]], // MsgApp
  [5, [4, 5, 6]], // MsgVote
  [7, [4, 9]], // MsgSnap
  [13, []], // MsgTransferLeader
  [15, [7]], // MsgReadIndex
  [17, [4, 5, 6]], // MsgPreVote
]);

const MOST_METHODS = 1000;

interface WireField {
  readonly number: number;
  readonly wireType: number;
  readonly bytes?: Buffer;
}

/** `replace` is given the message's new bytes. */
export function raftpbPart(encoded: Buffer, group: string, replace: (bytes: Buffer) => void): Part {
  return {
    message: describe(decodeMessage(encoded), 'grpc', group),
    rewrite: (rewrite) => replace(rewritten(encoded, rewrite)),
  };
}

/**
 * Finds the message with no schema: as the whole payload, or in its only field. An envelope with more in it may name
 * one of many groups, which Raft's rules would mix up.
 */
export class RaftpbFinder {
  /** Another protocol's numbers can look like one by chance, but not every time. */
  readonly #refuted = new QuickLRU<string, true>({ maxSize: MOST_METHODS });

  read(source: string, payload: Buffer): Payload | undefined {
    const fields = wireFieldsOf(payload);
    const [first] = fields;
    if (!first) return undefined;
    const isEnvelope = fields.every(({ number, bytes }) => number === first.number && bytes);
    const messages = isEnvelope ? fields.flatMap(({ bytes }) => bytes ?? []) : [payload];
    const key = isEnvelope ? `${source} ${first.number}` : source;
    if (this.#refuted.has(key)) return undefined;
    if (!messages.every(isRaftpb)) return void this.#refuted.set(key, true);
    return {
      parts: messages.map((bytes, place) =>
        raftpbPart(bytes, ONLY_GROUP, (other) => (messages[place] = other)),
      ),
      encode: () => (isEnvelope ? envelopeOf(first.number, messages) : Buffer.concat(messages)),
    };
  }
}

function isRaftpb(encoded: Buffer): boolean {
  const fields = wireFieldsOf(encoded);
  const fits = ({ number, wireType }: WireField): boolean =>
    number <= LAST_FIELD && wireType === (FIELDS_OF_BYTES.includes(number) ? BYTES : VARINT);
  const message = fields.every(fits) ? attempt(() => decodeMessage(encoded)) : undefined;
  if (!message || !travels(message.type) || message.from === 0n || message.to === 0n) return false;
  return (WRITTEN.get(message.type) ?? [4]).every((wanted) => fields.some(({ number }) => number === wanted));
}

/** None, if the bytes are no protobuf. */
function wireFieldsOf(encoded: Buffer): WireField[] {
  const reader = protobuf.Reader.create(encoded);
  const fields: WireField[] = [];
  try {
    while (reader.pos < reader.len) {
      const tag = reader.uint32();
      const [number, wireType] = [tag >>> 3, tag & 7];
      if (wireType !== BYTES) reader.skipType(wireType);
      fields.push({ number, wireType, bytes: wireType === BYTES ? (reader.bytes() as Buffer) : undefined });
    }
    return fields;
  } catch {
    return [];
  }
}

function envelopeOf(number: number, messages: readonly Buffer[]): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const message of messages) writer.uint32((number << 3) | BYTES).bytes(message);
  return writer.finish();
}
