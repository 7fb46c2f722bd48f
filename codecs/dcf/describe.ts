import type { Fields, LogEntry, Message, MessageClass } from '../../model/message.ts';
import { COMMANDS } from './commands.ts';
import type { Command } from './commands.ts';
import { factsOf } from './facts.ts';
import { FLAGS } from './packet.ts';
import type { Header } from './packet.ts';

const PRE_VOTE = 1;
const LEADER = 1;

/** Follower, logger, passive and pre-candidate. A candidate is left out, as it may be about to lead its term. */
const FOLLOWING_ROLES: readonly unknown[] = [2, 3, 4, 5];

/** Term, index and data length come before an entry's data; type and key follow its padding. */
const ENTRY_HEAD_BYTES = 20;
const ENTRY_TAIL_BYTES = 12;

export interface Description {
  readonly message: Message;
  /** Where the term is in the body, if there is one. */
  readonly termOffset?: number;
}

/** Reads a whole message from its joined, plain body. `transport` says how it travelled. */
export function describe(header: Header, body: Buffer, transport: Fields): Description {
  const command = COMMANDS.get(header.command) ?? {
    type: `command${header.command}`,
    class: 'other',
    layout: {},
  };
  const fields: Fields = {
    serial: header.serial,
    lane: header.flags & FLAGS.lowPriority ? 'low' : 'high',
    ...transport,
  };
  let termOffset: number | undefined;
  let offset = 0;
  for (const [name, width] of Object.entries(command.layout)) {
    if (offset + width > body.length) throw new Error(`a body is too short for ${command.type}`);
    if (name === 'term') termOffset = offset;
    else if (!name.startsWith('_')) {
      fields[name] = width === 8 ? String(body.readBigUInt64LE(offset)) : body.readUInt32LE(offset);
    }
    offset += width;
  }

  const entries = command.class === 'append' ? readEntries(body.subarray(offset), Number(fields.count)) : [];
  const messageClass = classOf(command, fields);
  const term = termOffset === undefined ? undefined : body.readBigUInt64LE(termOffset);
  const message: Message = {
    class: messageClass,
    type: command.type,
    term,
    group: String(header.stream),
    sender: String(header.source),
    receiver: String(header.destination),
    // A pre-vote carries its sender's current term, not the next.
    isFromFollower:
      messageClass === 'pre-vote' ||
      (command.class.startsWith('heartbeat') && FOLLOWING_ROLES.includes(fields.role)),
    rejected: fields.granted === 0 || (fields.code ?? 0) !== 0 || (fields.result ?? 1) !== 1,
    entries,
    raft: factsOf(messageClass, term, fields),
    fields,
  };
  return { message, termOffset };
}

function classOf(command: Command, fields: Fields): MessageClass {
  const isPreVote = (Number(fields.voteFlags) & PRE_VOTE) !== 0;
  switch (command.class) {
    case 'append':
      return fields.count === '0' ? 'empty-append' : 'append';
    case 'vote':
      return isPreVote ? 'pre-vote' : 'vote';
    case 'vote-reply':
      return isPreVote ? 'pre-vote-reply' : 'vote-reply';
    case 'heartbeat':
      // Every node sends its status, but only a leader's is a heartbeat.
      return fields.role === LEADER ? 'heartbeat' : 'other';
    default:
      return command.class;
  }
}

function readEntries(bytes: Buffer, count: number): LogEntry[] {
  const entries: LogEntry[] = [];
  for (let offset = 0; entries.length < count;) {
    const dataOffset = offset + ENTRY_HEAD_BYTES;
    const length = dataOffset > bytes.length ? Infinity : bytes.readUInt32LE(dataOffset - 4);
    const end = dataOffset + Math.ceil(length / 4) * 4 + ENTRY_TAIL_BYTES;
    if (end > bytes.length) throw new Error('an append does not hold the entries that it announces');
    entries.push({
      term: bytes.readBigUInt64LE(offset),
      index: bytes.readBigUInt64LE(offset + 8),
      data: bytes.subarray(dataOffset, dataOffset + length),
    });
    offset = end;
  }
  return entries;
}
