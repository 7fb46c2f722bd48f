/** What each command is for, and the fields at the start of its body. They are packed, with no padding. */
import type { Carriers, MessageClass, NeutralFields } from '../../model/message.ts';

export const CONNECT = 0;
export const HEALTH_CHECKS = [1, 2];

const U32 = 4;
const U64 = 8;

/** Names with their widths in bytes, in wire order. A name that starts with `_` is skipped. */
type Layout = Readonly<Record<string, typeof U32 | typeof U64>>;

export interface Command {
  readonly type: string;
  readonly class: MessageClass;
  readonly layout: Layout;
  /** The layout's name for each neutral field that it has. */
  readonly neutral?: Readonly<Partial<Record<keyof NeutralFields, string>>>;
}

const APPEND = {
  reqSeq: U64,
  ackSeq: U64,
  traceKey: U64,
  term: U64,
  leader: U32,
  lastIndex: U64,
  commitTerm: U64,
  commitIndex: U64,
  firstTerm: U64,
  firstIndex: U64,
  prevTerm: U64,
  prevIndex: U64,
  minApplied: U64,
  count: U64,
} as const;

const APPEND_ACK = {
  reqSeq: U64,
  ackSeq: U64,
  term: U64,
  code: U32,
  prevTerm: U64,
  prevIndex: U64,
  mismatchTerm: U64,
  mismatchIndex: U64,
  acceptTerm: U64,
  acceptIndex: U64,
  applied: U64,
} as const;

const VOTE = {
  term: U64,
  candidate: U32,
  lastTerm: U64,
  lastIndex: U64,
  voteFlags: U32,
  workMode: U32,
} as const;
const VOTE_ACK = { term: U64, granted: U32, workMode: U32, voteFlags: U32 } as const;

const STATUS = {
  role: U32,
  group: U32,
  priority: U64,
  inMajority: U32,
  futureHeartbeat: U32,
  term: U64,
  workMode: U32,
  configChecksum: U32,
  sendTime: U64,
} as const;

const INDEX_ACK = { requestId: U32, index: U64 } as const;

function command(type: string, kind: MessageClass, layout: Layout, neutral?: Command['neutral']): Command {
  return { type, class: kind, layout, neutral };
}

const COMMANDS = new Map<number, Command>([
  [3, command('appendReq', 'append', APPEND, { index: 'prevIndex', commit: 'commitIndex' })],
  [4, command('appendAck', 'append-reply', APPEND_ACK, { index: 'acceptIndex', reject: 'code' })],
  [5, command('voteReq', 'vote', VOTE, { index: 'lastIndex' })],
  [6, command('voteAck', 'vote-reply', VOTE_ACK, { reject: 'granted' })],
  [7, command('commitIndexReq', 'read-index', { requestId: U32, consensus: U32 })],
  [8, command('commitIndexAck', 'read-index-reply', INDEX_ACK, { index: 'index' })],
  [9, command('promote', 'transfer', { term: U64, _unset: U64, sendTime: U64 })],
  [10, command('blockReq', 'other', { blockMs: U32 })],
  [11, command('blockAck', 'other', { result: U32, lastIndex: U64 })],
  [12, command('userMsg', 'other', { dataLength: U32 })],
  [13, command('changeMember', 'other', { op: U32, role: U32, group: U32, priority: U64 })],
  [14, command('writeReq', 'proposal', { requestId: U32, key: U64, dataLength: U32 })],
  [15, command('writeAck', 'proposal-reply', INDEX_ACK)],
  [16, command('statusReq', 'heartbeat', STATUS)],
  [17, command('statusAck', 'heartbeat-reply', STATUS)],
]);

export function commandOf(code: number): Command {
  return COMMANDS.get(code) ?? command(`command${code}`, 'other', {});
}

export const NATIVE_TYPES = [...COMMANDS.values()].map(({ type }) => type);

export const FIELD_NAMES = [
  ...['serial', 'lane', 'batched', 'compressed', 'fragments'],
  ...[...COMMANDS.values()].flatMap(({ layout }) =>
    Object.keys(layout).filter((name) => !name.startsWith('_')),
  ),
];

export const CARRIERS: Carriers = {
  index: ['append', 'empty-append', 'append-reply', 'vote', 'pre-vote', 'read-index-reply'],
  commit: ['append', 'empty-append'],
  reject: ['append-reply', 'vote-reply', 'pre-vote-reply'],
};
