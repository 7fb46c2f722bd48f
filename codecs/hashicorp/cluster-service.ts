/** rqlite's cluster service, by which a follower forwards its clients' requests: a length and a protobuf, each way. */
import protobuf from 'protobufjs';
import type { Fields, Message } from '../../model/message.ts';
import { frameOf } from '../codec.ts';
import type { Direction } from '../direction.ts';
import { take, type ByteSource, type Parser } from '../input.ts';
import type { Unanswered } from '../unanswered.ts';
import { GROUP } from './describe.ts';
import { LONGEST_FRAME } from './msgpack.ts';
import { passRest, type Service } from './service.ts';

// Credentials and SQL are not declared, so that they cannot reach a trace.
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Command { uint32 type = 1; }
  message Response { bytes error = 1; }
`);
const commandType = root.lookupType('Command');
const responseType = root.lookupType('Response');

/** In the order of their numbers, from 1. */
const COMMANDS = [
  'GetNodeMeta',
  'Execute',
  'Query',
  'Backup',
  'Load',
  'RemoveNode',
  'Notify',
  'Join',
  'Request',
  'LoadChunk',
  'BackupStream',
  'Stepdown',
  'HighwaterMarkUpdate',
];
const WRITES = ['Execute', 'Request'];

/** The commands whose response is known to start with an error. A Backup's is compressed as a whole. */
const WITH_ERROR = COMMANDS.filter((type) => type !== 'GetNodeMeta' && type !== 'Backup');

interface Command {
  readonly type: string;
}

function* readSized(source: ByteSource): Parser<Buffer> {
  const length = (yield* take(source, 8)).readBigUInt64LE();
  if (length > LONGEST_FRAME) throw new Error(`a frame claims more than ${LONGEST_FRAME} bytes`);
  return yield* take(source, Number(length));
}

function describeCommand({ type }: Command, fields: Fields): Message {
  return {
    class: WRITES.includes(type) ? 'proposal' : 'other',
    type,
    group: GROUP,
    sender: 'dialer',
    receiver: 'listener',
    rejected: false,
    entries: [],
    fields,
  };
}

function describeResponse({ type }: Command, encoded: Buffer): Message {
  const failed =
    WITH_ERROR.includes(type) &&
    (responseType.decode(encoded) as unknown as { error: Uint8Array }).error.length > 0;
  return {
    ...describeCommand({ type }, { bytes: encoded.length, failed }),
    class: WRITES.includes(type) ? 'proposal-reply' : 'other',
    type: `${type}Response`,
    sender: 'listener',
    receiver: 'dialer',
    rejected: failed,
  };
}

function* readRequests(direction: Direction, unanswered: Unanswered<Command>): Parser<never> {
  for (;;) {
    const encoded = yield* readSized(direction.input);
    const { type } = commandType.decode(encoded) as unknown as { type: number };
    const command = { type: COMMANDS[type - 1] ?? `Command${type}` };
    unanswered.add(command);
    direction.emit(frameOf(describeCommand(command, { bytes: encoded.length }), direction.input.cut()));
  }
}

function* readResponses(direction: Direction, unanswered: Unanswered<Command>): Parser<never> {
  for (;;) {
    const encoded = yield* readSized(direction.input);
    const command = unanswered.takeOldest();
    direction.emit(frameOf(describeResponse(command, encoded), direction.input.cut()));
    // The backup follows with no frame and no length.
    if (command.type === 'BackupStream') return yield* passRest(direction);
  }
}

export const clusterService: Service<Command> = {
  nativeTypes: COMMANDS.flatMap((type) => [type, `${type}Response`]),
  fieldNames: ['bytes', 'failed'],
  readRequests,
  readResponses,
};
