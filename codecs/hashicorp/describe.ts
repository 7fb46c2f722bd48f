import type { Fields, Message, MessageClass, RaftFacts } from '../../model/message.ts';
import type { Struct } from './msgpack.ts';

type RequestClass = Exclude<MessageClass, `${string}-reply` | 'other'>;

interface Rpc {
  readonly type: string;
  readonly class: RequestClass;
  readonly requestFields?: (body: Struct) => Fields;
  readonly responseFields?: (body: Struct) => Fields;
}

/** In the order of their type bytes. */
export const RPCS: readonly Rpc[] = [
  {
    type: 'AppendEntries',
    class: 'append',
    requestFields: (body) => ({
      prevLogIndex: body.decimal('PrevLogEntry'),
      prevLogTerm: body.decimal('PrevLogTerm'),
      leaderCommit: body.decimal('LeaderCommitIndex'),
    }),
    responseFields: (body) => ({
      success: body.flag('Success'),
      lastLog: body.decimal('LastLog'),
      noRetryBackoff: body.flag('NoRetryBackoff'),
    }),
  },
  {
    type: 'RequestVote',
    class: 'vote',
    requestFields: (body) => ({ ...lastLogOf(body), leadershipTransfer: body.flag('LeadershipTransfer') }),
    responseFields: grantOf,
  },
  {
    type: 'InstallSnapshot',
    class: 'snapshot',
    requestFields: (body) => ({
      ...lastLogOf(body),
      configurationIndex: body.decimal('ConfigurationIndex'),
      size: body.decimal('Size'),
    }),
    responseFields: (body) => ({ success: body.flag('Success') }),
  },
  { type: 'TimeoutNow', class: 'transfer' },
  { type: 'RequestPreVote', class: 'pre-vote', requestFields: lastLogOf, responseFields: grantOf },
];

export const RAFT_TYPES = RPCS.flatMap(({ type }) => [type, `${type}Response`]);

export const RAFT_FIELDS = [
  ...['id', 'prevLogIndex', 'prevLogTerm', 'leaderCommit', 'lastLogIndex', 'lastLogTerm'],
  ...['leadershipTransfer', 'configurationIndex', 'size', 'bodyBytes'],
  ...['success', 'lastLog', 'noRetryBackoff', 'granted', 'error'],
];

/** `LogConfiguration`, and the two types that it replaced. */
const MEMBERSHIP_LOG_TYPES = [2n, 3n, 5n];

/** A transport carries one group, and the wire gives it no name. */
export const GROUP = 'raft';

/** All that a response, which has no type, needs to know of its request. */
export interface Question {
  readonly rpc: Rpc;
  readonly class: RequestClass;
  readonly sender: string;
  readonly turn: number;
}

export function describeRequest(rpc: Rpc, body: Struct, turn: number): Message & Pick<Question, 'class'> {
  const entries = body.structs('Entries').map((entry) => ({
    index: entry.integer('Index'),
    term: entry.integer('Term'),
    data: entry.bytes('Data'),
    isMembership: MEMBERSHIP_LOG_TYPES.includes(entry.integer('Type')) || undefined,
  }));
  const requestClass = rpc.class === 'append' && entries.length === 0 ? classOfEmptyAppend(body) : rpc.class;
  return {
    class: requestClass,
    type: rpc.type,
    term: termOf(body),
    group: GROUP,
    sender: body.text('Addr') || body.text('Leader') || body.text('Candidate') || 'dialer',
    receiver: 'listener',
    rejected: false,
    entries,
    raft: requestClass.endsWith('append') ? appendFacts(turn, body) : { turn },
    fields: Object.assign(headerOf(body), rpc.requestFields?.(body)),
  };
}

export function describeResponse(request: Question, error: string, body: Struct): Message {
  const fields = Object.assign(headerOf(body), request.rpc.responseFields?.(body));
  if (error !== '') fields.error = error;
  const isAccepted = error === '' && (body.flag('Success') || body.flag('Granted'));
  return {
    class: `${request.class}-reply`,
    type: `${request.rpc.type}Response`,
    term: termOf(body),
    group: GROUP,
    sender: body.text('Addr') || 'listener',
    receiver: request.sender,
    rejected: error !== '' || fields.success === false || fields.granted === false,
    entries: [],
    raft: { turn: request.turn, accepts: isAccepted || undefined },
    fields,
  };
}

function termOf(body: Struct): bigint | undefined {
  return body.spanOf('Term') && BigInt.asUintN(64, body.integer('Term'));
}

/** Before raft 1.3.7 a header does not name its sender. */
function headerOf(body: Struct): Fields {
  const id = body.text('ID');
  return id === '' ? {} : { id };
}

/** A heartbeat is an AppendEntries with zeros for its position and its commit index, which then say nothing. */
function classOfEmptyAppend(body: Struct): RequestClass {
  const position = ['PrevLogEntry', 'PrevLogTerm', 'LeaderCommitIndex'];
  return position.every((name) => body.integer(name) === 0n) ? 'heartbeat' : 'empty-append';
}

function appendFacts(turn: number, body: Struct): RaftFacts {
  const base = { index: body.decimal('PrevLogEntry'), term: body.decimal('PrevLogTerm') };
  return { turn, commit: body.decimal('LeaderCommitIndex'), base };
}

function lastLogOf(body: Struct): Fields {
  return { lastLogIndex: body.decimal('LastLogIndex'), lastLogTerm: body.decimal('LastLogTerm') };
}

function grantOf(body: Struct): Fields {
  return { granted: body.flag('Granted') };
}
