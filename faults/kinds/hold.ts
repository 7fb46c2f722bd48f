/** A hold keeps the messages that match, until a later step releases them. */
import type { MessageClass } from '../../model/message.ts';
import { flag, mapping, reject, text } from '../../model/parsing/schemas.ts';
import { matchShape, messageKindSchema, writeMatch, type Match } from '../../model/sequence/match.ts';
import { isStronger, type FaultModel } from '../../model/sequence/sequence.ts';
import type { FaultDescriptor, FaultOf } from '../descriptor.ts';
import { FROM_LEADER, TO_LEADER, type Draws } from '../draws.ts';
import { obstacleToCopying, obstacleToOvertaking } from './delivery.ts';
import { optionalSettings, repeats, writeSettings } from '../settings.ts';

const MOST_RELEASED_EARLY = 8;

/** A hold blocks no step, so unlike a trigger it can wait for the rare classes too. */
const HELD_CLASSES: readonly MessageClass[] = [
  ...FROM_LEADER,
  ...TO_LEADER,
  'vote',
  'vote-reply',
  'read-index',
  'read-index-reply',
  'proposal',
];

type HoldSettings = {
  readonly name?: string;
  /** If absent, messages like the one that fired the step. */
  readonly match?: Match;
  /** Whether other messages pass the held ones on their connection. */
  readonly overtake?: boolean;
  /** Whether the messages pass, and a copy of each is held. */
  readonly copies?: boolean;
};

/** With neither `count` nor `through` it lets everything go, and ends the hold. */
type ReleaseSettings = {
  /** The name of a hold; all of them if absent. */
  readonly hold?: string;
  readonly count?: number;
  /** A class or a native type. */
  readonly through?: string;
};

export const hold: FaultDescriptor<'hold', HoldSettings> = {
  kind: 'hold',
  family: 'connection',
  settings: (names) =>
    optionalSettings(
      mapping({
        name: text.optional(),
        ...matchShape(names),
        overtake: flag.optional(),
        copies: flag.optional(),
      }),
      'name',
    ).transform(({ name, overtake, copies, ...match }, context) =>
      overtake && copies
        ? reject(context, 'expected "overtake" or "copies", not both')
        : { name, match: Object.keys(match).length > 0 ? match : undefined, overtake, copies },
    ),
  write: ({ name, match = {}, overtake, copies }) =>
    writeSettings({ name, ...writeMatch(match), overtake, copies }),
  misfit: (when, settings) =>
    settings && !settings.match && when.kind !== 'message'
      ? 'hold needs to know what to hold: give it "from", "to" or "message", or the step an "at"'
      : undefined,
  obstacle(_, transport, { overtake, copies } = {}) {
    if (copies) return obstacleToCopying(transport);
    return overtake ? obstacleToOvertaking(transport) : undefined;
  },
  model: (_when, _transport, settings = {}) => modelOfHold(settings),
  draw: (draws) => ({ name: `h${draws.serial()}`, ...drawHeld(draws) }),
  redraw: ({ name }, draws) => ({ name, ...drawHeld(draws) }),
  story: { start: 'From now on, messages {place} are held back.', end: 'The hold {place} ends.' },
};

/** The search draws it with its hold, never alone. */
export const release: FaultDescriptor<'release', ReleaseSettings> = {
  kind: 'release',
  family: 'connection',
  settings: (names) =>
    optionalSettings(
      mapping({
        hold: text.optional(),
        count: repeats.optional(),
        through: messageKindSchema(names).optional(),
      }),
      'hold',
    ).transform((settings, context) =>
      settings.count !== undefined && settings.through !== undefined
        ? reject(context, 'expected "count" or "through", not both')
        : settings,
    ),
  redraw: (settings, draws) => drawPartialRelease(draws, settings.hold, settings.through !== undefined),
};

export type HoldFault = FaultOf<typeof hold>;
export type Release = FaultOf<typeof release>;

export function modelOfHold({ overtake, copies }: HoldSettings): FaultModel {
  return overtake || copies ? 'protocol' : 'network';
}

export function endsHold({ count, through }: Release): boolean {
  return count === undefined && through === undefined;
}

/** All that a node sends or receives; or else one class of message, on every link or on one follower's. */
function drawHeld({ random, space, node: drawNode }: Draws): HoldSettings {
  const node = drawNode();
  if (space.isBlind || random.chance(0.5)) {
    return { match: random.chance(0.5) ? { from: node } : { to: node } };
  }
  const message = random.pick(HELD_CLASSES);
  const end = FROM_LEADER.includes(message) || message === 'read-index-reply' ? 'to' : 'from';
  const match = node === 'leader' ? { message } : { message, [end]: node };
  const mayOvertake = space.transport.allowsOvertaking && !isStronger('protocol', space.strongestModel);
  return mayOvertake && random.chance(0.5) ? { match, overtake: true } : { match };
}

/** A hold of one class must not be released through another: it would let everything go while it waited. */
export function drawPartialRelease(
  { random, space }: Draws,
  name: string | undefined,
  mayNameClass: boolean,
): Release {
  if (space.isBlind || !mayNameClass || random.chance(0.5)) {
    return { kind: 'release', hold: name, count: random.integer(1, MOST_RELEASED_EARLY) };
  }
  return { kind: 'release', hold: name, through: random.pick(HELD_CLASSES) };
}
