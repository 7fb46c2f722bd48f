import { take, takeNumber, type ByteSource, type Parser } from '../input.ts';
import { LONGEST_FRAME, readSized, sized, uint64 } from './framing.ts';
import { decodeEntry, decodeMessage, encodeAppend, MSG_APP, rewritten } from './raftpb.ts';
import type { RaftEntry, RaftMessage } from './raftpb.ts';
import type { StreamFormat, StreamFrame } from './stream-format.ts';

const LINK_HEARTBEAT = 0;
const COMPACT = 1;
const FULL = 2;

/** etcd batches a megabyte of entries at most, so no real frame comes near this. */
const MOST_ENTRIES = 1_000_000;

interface LogPosition {
  readonly term: bigint;
  readonly index: bigint;
}

function positionAfterFull({ term, index, entries }: RaftMessage): LogPosition {
  return { term, index: entries.at(-1)?.index ?? index };
}

/**
 * msgappv2. A compact frame leaves out term and index, which the receiver takes from the frames before it.
 * So one position follows what the sender wrote and another what the receiver was given, and a compact
 * frame that the receiver would misread goes out as a full one.
 */
export class AppendStream implements StreamFormat {
  #sent: LogPosition = { term: 0n, index: 0n };
  #received: LogPosition = this.#sent;

  constructor(private readonly ends: { readonly from: bigint; readonly to: bigint }) {}

  *read(source: ByteSource): Parser<StreamFrame> {
    const tag = source.takeReadyNumber(1) ?? (yield* takeNumber(source, 1));
    if (tag === LINK_HEARTBEAT) return { content: () => [Buffer.of(LINK_HEARTBEAT)] };
    if (tag === FULL) return this.#full(yield* readSized(source));
    if (tag !== COMPACT) throw new Error(`a msgappv2 frame has the unknown tag ${tag}`);

    const count = source.takeReadyNumber(8) ?? (yield* takeNumber(source, 8));
    if (count > MOST_ENTRIES) throw new Error(`a msgappv2 frame claims ${count} entries`);
    const entries: RaftEntry[] = [];
    for (let allowance = LONGEST_FRAME; entries.length < count;) {
      const encoded = yield* readSized(source, allowance);
      allowance -= encoded.length;
      entries.push(decodeEntry(encoded));
    }
    const commit = source.takeReady(8) ?? (yield* take(source, 8));
    return this.#compact(entries, commit.readBigUInt64BE());
  }

  #full(encoded: Buffer): StreamFrame {
    const message = decodeMessage(encoded);
    this.#sent = positionAfterFull(message);
    return {
      raft: { message, kind: 'full' },
      content: () => [Buffer.of(FULL), ...sized(encoded)],
      recode: (rewrite) => {
        this.#received = positionAfterFull(rewrite ? { ...message, ...rewrite } : message);
        return rewrite && [Buffer.of(FULL), ...sized(rewritten(encoded, rewrite))];
      },
    };
  }

  #compact(entries: readonly RaftEntry[], commit: bigint): StreamFrame {
    const { term, index } = this.#sent;
    const next = { term, index: BigInt.asUintN(64, index + BigInt(entries.length)) };
    this.#sent = next;
    const { to, from } = this.ends;
    const message: RaftMessage = {
      type: MSG_APP,
      to,
      from,
      term,
      logTerm: term,
      index,
      entries,
      commit,
      reject: false,
      rejectHint: 0n,
    };
    return {
      raft: { message, kind: 'compact' },
      content: () => [
        Buffer.of(COMPACT),
        uint64(entries.length),
        ...entries.flatMap(({ encoded }) => sized(encoded)),
        uint64(commit),
      ],
      recode: (rewrite) => {
        if (!rewrite && this.#received.term === term && this.#received.index === index) {
          this.#received = next;
          return undefined;
        }
        const intended = { ...message, ...rewrite };
        this.#received = positionAfterFull(intended);
        return [Buffer.of(FULL), ...sized(encodeAppend(intended))];
      },
    };
  }
}
