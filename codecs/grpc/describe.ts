/** A decoded message of a known class, in the words that hold for every protocol. */
import type { Carriers, LogEntry, Message, MessageClass, RaftFacts } from '../../model/message.ts';
import { MESSAGE_CLASSES } from '../../model/message.ts';
import type { Rewrite } from '../codec.ts';
import type { Part } from './framing.ts';
import { bytesAt, fieldsOf, groupIn, isTrueAt, messageTypeOf, numberAt, placeOf, textAt } from './places.ts';
import { writeFlagAt, writeNumberAt } from './places.ts';
import type { FieldNames, Place, Scope, Values } from './places.ts';

const RAFT_CLASSES = MESSAGE_CLASSES.filter((each) => each !== 'other');

/** Whether a message really has the field depends on its schema. */
export const CARRIERS: Carriers = {
  index: RAFT_CLASSES,
  commit: RAFT_CLASSES,
  reject: RAFT_CLASSES.filter((each) => each.endsWith('-reply')),
};

const NO_DATA = new Uint8Array();

export function describe(type: string, given: MessageClass, names: FieldNames, scope: Scope): Part {
  const isReply = given.endsWith('-reply');
  const [term, index, logTerm, commit, list] = (
    ['term', 'index', 'log-term', 'commit', 'entries'] as const
  ).map((meaning) => placeOf(meaning, names, scope));
  const [accepted, rejected] = (['accepted', 'rejected'] as const).map((meaning) =>
    isReply ? placeOf(meaning, names, scope) : undefined,
  );
  const reject = accepted ? !isTrueAt(accepted) : rejected && isTrueAt(rejected);
  const log = given.endsWith('append') && list ? logOf(list, index, names) : undefined;
  const messageClass = classOf(given, term, log?.entries.length, [index, logTerm, commit]);
  const isRaft = messageClass !== 'other';
  const message: Message = {
    class: messageClass,
    type,
    term: isRaft ? unsigned(term) : undefined,
    group: groupIn(names, scope),
    sender: '',
    receiver: '',
    rejected: reject ?? false,
    entries: log?.entries ?? [],
    raft:
      log?.isPlaced && messageClass !== 'heartbeat'
        ? appendFacts(index, logTerm, commit)
        : acceptance(reject),
    fields: reject ? { ...fieldsOf(scope), reject } : fieldsOf(scope),
    neutral: isRaft ? { index: unsigned(index), commit: unsigned(commit), reject } : undefined,
  };
  const rewrite = (changes: Rewrite): void => {
    if (term && changes.term !== undefined) writeNumberAt(term, changes.term);
    if (index && changes.index !== undefined) writeNumberAt(index, changes.index);
    if (commit && changes.commit !== undefined) writeNumberAt(commit, changes.commit);
    if (accepted && changes.reject !== undefined) writeFlagAt(accepted, !changes.reject);
    if (rejected && changes.reject !== undefined) writeFlagAt(rejected, changes.reject);
  };
  return { message, rewrite, mayRefuseByTerm: !accepted };
}

function classOf(
  given: MessageClass,
  term: Place | undefined,
  entries: number | undefined,
  position: readonly (Place | undefined)[],
): MessageClass {
  // Only the first message of a streamed snapshot says what it is.
  if (given === 'snapshot' && unsigned(term) === 0n) return 'other';
  if (given !== 'append' || entries !== 0) return given;
  return position.every((place) => unsigned(place) === 0n) ? 'heartbeat' : 'empty-append';
}

function unsigned(place: Place | undefined): bigint | undefined {
  return place && BigInt.asUintN(64, numberAt(place));
}

/** A log that counts from 0 says "none" with -1, also in a uint64, where it would be the greatest index. */
function decimal(place: Place | undefined): string | undefined {
  return place && BigInt.asIntN(64, numberAt(place)) >= 0n ? textAt(place) : undefined;
}

function appendFacts(...places: (Place | undefined)[]): RaftFacts {
  const [index, term, commit] = places.map(decimal);
  const base = index === undefined || term === undefined ? undefined : { index, term };
  // Nothing says that the sender writes its appends in the order in which it made them.
  return { commit, base, isUnordered: true };
}

function acceptance(reject: boolean | undefined): RaftFacts | undefined {
  return reject === false ? { accepts: true } : undefined;
}

/** Entries whose index or term cannot be told are only counted, so that no rule compares them. */
function logOf(
  { field, values }: Place,
  before: Place | undefined,
  names: FieldNames,
): { entries: LogEntry[]; isPlaced: boolean } {
  const type = messageTypeOf(field);
  const entryNames = {
    ...names,
    term: [...(names.term ?? []), 'term'],
    index: [...(names.index ?? []), 'index'],
  };
  let isPlaced = type !== undefined;
  const entries = (values[field.name] as Values[]).map((entry, offset): LogEntry => {
    const scope = type ? [{ type, values: entry }] : [];
    const term = unsigned(placeOf('term', entryNames, scope));
    const index = before
      ? BigInt.asUintN(64, numberAt(before) + BigInt(offset + 1))
      : unsigned(placeOf('index', entryNames, scope));
    isPlaced &&= term !== undefined && index !== undefined;
    const data = isPlaced ? placeOf('data', names, scope) : undefined;
    return { index: index ?? 0n, term: term ?? 0n, data: data ? bytesAt(data) : NO_DATA };
  });
  return { entries, isPlaced };
}
