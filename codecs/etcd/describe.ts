import QuickLRU from 'quick-lru';
import type { Carriers, Fields, Message, MessageClass, RaftFacts } from '../../model/message.ts';
import type { Head } from '../http/head.ts';
import { MSG_APP, type RaftMessage } from './raftpb.ts';

/** The types that travel between nodes. */
const TYPES = new Map<number, readonly [type: string, MessageClass]>([
  [2, ['MsgProp', 'proposal']],
  [3, ['MsgApp', 'append']],
  [4, ['MsgAppResp', 'append-reply']],
  [5, ['MsgVote', 'vote']],
  [6, ['MsgVoteResp', 'vote-reply']],
  [7, ['MsgSnap', 'snapshot']],
  [8, ['MsgHeartbeat', 'heartbeat']],
  [9, ['MsgHeartbeatResp', 'heartbeat-reply']],
  [13, ['MsgTransferLeader', 'transfer']],
  [14, ['MsgTimeoutNow', 'transfer']],
  [15, ['MsgReadIndex', 'read-index']],
  [16, ['MsgReadIndexResp', 'read-index-reply']],
  [17, ['MsgPreVote', 'pre-vote']],
  [18, ['MsgPreVoteResp', 'pre-vote-reply']],
]);

export function travels(type: number): boolean {
  return TYPES.has(type);
}

export const NATIVE_TYPES = [...TYPES.values()].map(([type]) => type);

export const FIELD_NAMES = [
  'frame',
  'from',
  'to',
  'logTerm',
  'rejectHint',
  'context',
  'snapshotIndex',
  'snapshotTerm',
  'dbBytes',
];

/** Every message has room for all three, but Raft reads them only in these. */
export const CARRIERS: Carriers = {
  index: ['append', 'empty-append', 'append-reply', 'vote', 'pre-vote', 'read-index-reply'],
  commit: ['append', 'empty-append', 'heartbeat'],
  reject: ['append-reply', 'vote-reply', 'pre-vote-reply'],
};

export type FrameKind = 'message' | 'full' | 'compact' | 'pipeline' | 'snapshot' | 'grpc';

/** The message's numbers that are already formatted for the trace. */
type Decimals = Readonly<Record<'index' | 'logTerm' | 'commit', string>>;

interface MemberName {
  readonly decimal: string;
  readonly hex: string;
}

/** Every message names two of the same few members, and a number of 64 bits is slow to format. */
const memberNames = new QuickLRU<bigint, MemberName>({ maxSize: 100 });

function nameOf(id: bigint): MemberName {
  let name = memberNames.get(id);
  if (!name) memberNames.set(id, (name = { decimal: String(id), hex: id.toString(16) }));
  return name;
}

export function groupOf(request: Head): string {
  return request.headers.get('x-etcd-cluster-id') ?? '';
}

export function describe(raft: RaftMessage, frame: FrameKind, group: string): Message {
  const [type, messageClass] = TYPES.get(raft.type) ?? [`Msg${raft.type}`, 'other'];
  const [from, to] = [nameOf(raft.from), nameOf(raft.to)];
  const fields: Fields & Decimals = {
    frame,
    from: from.decimal,
    to: to.decimal,
    index: String(raft.index),
    logTerm: String(raft.logTerm),
    commit: String(raft.commit),
    reject: raft.reject,
  };
  if (raft.reject) fields.rejectHint = String(raft.rejectHint);
  if (raft.context) fields.context = raft.context.toString('hex');
  if (raft.snapshot) {
    fields.snapshotIndex = String(raft.snapshot.index);
    fields.snapshotTerm = String(raft.snapshot.term);
  }
  return {
    class: raft.type === MSG_APP && raft.entries.length === 0 ? 'empty-append' : messageClass,
    type,
    term: raft.term,
    group,
    sender: from.hex,
    receiver: to.hex,
    rejected: raft.reject,
    entries: raft.entries,
    raft: factsOf(raft, fields, messageClass, frame === 'pipeline' || frame === 'grpc'),
    fields,
    neutral: {
      index: CARRIERS.index.includes(messageClass) ? raft.index : undefined,
      commit: CARRIERS.commit.includes(messageClass) ? raft.commit : undefined,
      reject: CARRIERS.reject.includes(messageClass) ? raft.reject : undefined,
    },
  };
}

function factsOf(
  raft: RaftMessage,
  { index, logTerm, commit }: Decimals,
  kind: MessageClass,
  isUnordered: boolean,
): RaftFacts | undefined {
  switch (kind) {
    case 'append':
      return {
        commit,
        base: { index, term: logTerm },
        // Four workers post at once, on whichever connection is free. Other programs may send in any way.
        isUnordered: isUnordered || undefined,
      };
    case 'snapshot':
      return (
        raft.snapshot && { base: { index: String(raft.snapshot.index), term: String(raft.snapshot.term) } }
      );
    case 'append-reply':
      // With index 0 it only tells a deposed leader of the new term, although `reject` is not set.
      return raft.reject || raft.index === 0n ? undefined : { accepts: true, matched: index };
    case 'vote-reply':
    case 'heartbeat-reply':
      return raft.reject ? undefined : { accepts: true };
    default:
      return undefined;
  }
}
