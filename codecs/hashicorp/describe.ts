import type { Fields, Message, MessageClass } from '../../model/message.ts';
import { requestFacts, responseFacts } from './facts.ts';
import type { Struct } from './msgpack.ts';

/** In the order of their type bytes. */
export const RPCS = [
  'AppendEntries',
  'RequestVote',
  'InstallSnapshot',
  'TimeoutNow',
  'RequestPreVote',
] as const;

export type Rpc = (typeof RPCS)[number];

export const RAFT_TYPES = RPCS.flatMap((rpc) => [rpc, `${rpc}Response`]);

export const RAFT_FIELDS = [
  ...[
    'id',
    'prevLogIndex',
    'prevLogTerm',
    'leaderCommit',
    'lastLogIndex',
    'lastLogTerm',
    'leadershipTransfer',
  ],
  ...['configurationIndex', 'size', 'bodyBytes', 'success', 'lastLog', 'noRetryBackoff', 'granted', 'error'],
];

/** A transport carries one group, and the wire gives it no name. */
export const GROUP = 'raft';

type RequestClass = Exclude<MessageClass, `${string}-reply` | 'other'>;

/** All that a response, which has no type, needs to know of its request. */
export interface Question {
  readonly type: Rpc;
  readonly class: RequestClass;
  readonly sender: string;
  readonly turn: number;
}

export function describeRequest(type: Rpc, body: Struct, turn: number): Message & Omit<Question, 'turn'> {
  const entries = body.structs('Entries').map((entry) => ({
    index: entry.integer('Index'),
    term: entry.integer('Term'),
    data: entry.bytes('Data'),
  }));
  const requestClass = classOf(type, body);
  return {
    class: requestClass,
    type,
    term: termOf(body),
    group: GROUP,
    sender: body.text('Addr') || body.text('Leader') || body.text('Candidate') || 'dialer',
    receiver: 'listener',
    rejected: false,
    entries,
    raft: requestFacts(turn, requestClass.endsWith('append'), body),
    fields: Object.assign(headerOf(body), requestFields(type, body)),
  };
}

export function describeResponse(request: Question, error: string, body: Struct): Message {
  const fields = Object.assign(headerOf(body), responseFields(request.type, body));
  if (error !== '') fields.error = error;
  return {
    class: `${request.class}-reply`,
    type: `${request.type}Response`,
    term: termOf(body),
    group: GROUP,
    sender: body.text('Addr') || 'listener',
    receiver: request.sender,
    rejected: error !== '' || fields.success === false || fields.granted === false,
    entries: [],
    raft: responseFacts(request.turn, error, body),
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

function classOf(type: Rpc, body: Struct): RequestClass {
  switch (type) {
    case 'AppendEntries': {
      if (body.structs('Entries').length > 0) return 'append';
      const position = ['PrevLogEntry', 'PrevLogTerm', 'LeaderCommitIndex'];
      return position.every((name) => body.integer(name) === 0n) ? 'heartbeat' : 'empty-append';
    }
    case 'RequestVote':
      return 'vote';
    case 'InstallSnapshot':
      return 'snapshot';
    case 'TimeoutNow':
      return 'transfer';
    case 'RequestPreVote':
      return 'pre-vote';
  }
}

function requestFields(type: Rpc, body: Struct): Fields {
  const decimal = (name: string): string => String(body.integer(name));
  const lastLog = (): Fields => ({
    lastLogIndex: decimal('LastLogIndex'),
    lastLogTerm: decimal('LastLogTerm'),
  });
  switch (type) {
    case 'AppendEntries':
      return {
        prevLogIndex: decimal('PrevLogEntry'),
        prevLogTerm: decimal('PrevLogTerm'),
        leaderCommit: decimal('LeaderCommitIndex'),
      };
    case 'RequestVote':
      return { ...lastLog(), leadershipTransfer: body.flag('LeadershipTransfer') };
    case 'InstallSnapshot':
      return { ...lastLog(), configurationIndex: decimal('ConfigurationIndex'), size: decimal('Size') };
    case 'TimeoutNow':
      return {};
    case 'RequestPreVote':
      return lastLog();
  }
}

function responseFields(type: Rpc, body: Struct): Fields {
  switch (type) {
    case 'AppendEntries':
      return {
        success: body.flag('Success'),
        lastLog: String(body.integer('LastLog')),
        noRetryBackoff: body.flag('NoRetryBackoff'),
      };
    case 'RequestVote':
    case 'RequestPreVote':
      return { granted: body.flag('Granted') };
    case 'InstallSnapshot':
      return { success: body.flag('Success') };
    case 'TimeoutNow':
      return {};
  }
}
