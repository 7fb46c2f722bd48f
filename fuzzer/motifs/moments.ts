/** The instants at which a motif can strike: whatever the situation makes likely to happen next. */
import { MESSAGE_CLASSES } from '../../model/message.ts';
import { activityAt, type FileActivity } from '../../model/sequence/file.ts';
import type { Condition } from '../../model/sequence/match.ts';
import type { MessageTrigger, Trigger, TriggerPoint } from '../../model/sequence/sequence.ts';
import { best } from '../best.ts';
import { partsOf } from '../coverage/states.ts';
import type { Chooser, Scale } from './chooser.ts';
import { spareNodesIn, type Phase, type Situation } from './situation.ts';

export interface Moment {
  readonly when: Trigger;
  /** How often it is let pass first. */
  readonly passed?: number;
  /** The node at which it happens. */
  readonly subject?: string;
}

/** `name` is free for the moment to keep its node under. */
type Draw = (chooser: Chooser, situation: Situation, name: string) => Moment;

/** By sender. A candidate counts as a follower. */
const POINTS_OF = {
  leader: ['before-leader-send', 'after-leader-send', 'before-follower-receive', 'after-follower-receive'],
  follower: ['before-follower-send', 'after-follower-send', 'before-leader-receive', 'after-leader-receive'],
  voter: ['before-follower-send', 'after-follower-send', 'before-follower-receive', 'after-follower-receive'],
} satisfies Record<string, TriggerPoint[]>;

const FROM_THE_LEADER = /(append|heartbeat|snapshot|read-index-reply|transfer)$/;

const ANY_LOG_DOES = (['write', 'sync'] as const).map((operation) => ({ operation, pattern: '**' }));

/** Work on files, or an operator's, takes a few operations of each kind, and a fault may matter after any of them. */
const MOST_PASSED = 6;

export function whereTrue(field: string): Condition[] {
  return [{ field, test: 'equal', value: 'true' }];
}

function atMessage(chooser: Chooser, match: Partial<MessageTrigger>, from = senderOf(match.message)): Moment {
  return { when: { kind: 'message', at: chooser.random.pick(POINTS_OF[from]), ...match }, subject: match.as };
}

function senderOf(message = ''): keyof typeof POINTS_OF {
  return message.includes('vote') ? 'voter' : FROM_THE_LEADER.test(message) ? 'leader' : 'follower';
}

/** Where others would compile a failpoint in. */
function atFile(
  chooser: Chooser,
  activity: Omit<FileActivity, 'node'>,
  node: string | undefined,
  as: string,
): Moment {
  const { operation, pattern: path } = activity;
  const at = `${chooser.pick('side', { before: 1, after: 1 })}-file-${operation}` as const;
  const passed = /write|sync/.test(operation) ? chooser.random.integer(-MOST_PASSED, MOST_PASSED) : 0;
  return { when: { kind: 'file', at, node, path, as }, passed, subject: as };
}

export function atTime(chooser: Chooser, situation: Situation): Moment {
  return { when: { kind: 'after', ms: chooser.ms(scalesIn(situation)) }, subject: situation.subject };
}

function scalesIn({ phase, open }: Situation): Partial<Record<Scale, number>> {
  if (open.some(({ isAbsence }) => isAbsence)) return { short: 4, timeout: 2, long: 0.3 };
  // A node that has come back, or an action, is soon as it would have been without the fault.
  if (phase === 'repair' || phase === 'action') return { short: 6, timeout: 1 };
  // While nothing is wrong, more time changes nothing.
  if (open.length === 0) return { short: 6, timeout: phase === 'calm' ? 0 : 3 };
  return { short: 6, timeout: 3, long: phase === 'backlog' ? 0.1 : 0 };
}

const MOMENTS = {
  time: atTime,

  traffic(chooser, _, as) {
    const flows = Object.fromEntries(chooser.known.traffic.map((flow) => [flow.message ?? flow.from, flow]));
    const { from, message } = chooser.choose('flow', flows);
    return atMessage(chooser, { message, as }, from);
  },

  /** Between any two of an entry's stages: appended, stored, acknowledged and committed. */
  entries(chooser, { phase }, as) {
    const moment = atMessage(chooser, {
      message: chooser.pick('entries', { append: 2, 'append-reply': 3 }),
      as,
    });
    return { ...moment, passed: phase === 'action' ? chooser.random.integer(0, MOST_PASSED) : 0 };
  },

  /** A change of the members is in force on some nodes before it is on others. */
  change: (chooser, _, as) => atMessage(chooser, { message: 'append', where: whereTrue('membership'), as }),

  ballot(chooser, _, as) {
    const message = chooser.pick('ballot', {
      'pre-vote': 0.5,
      'pre-vote-reply': 1,
      vote: 3,
      'vote-reply': 3,
    });
    return atMessage(chooser, {
      message,
      where: message.endsWith('reply') ? whereTrue('granted') : undefined,
      as,
    });
  },

  victory: () => ({ when: { kind: 'event', event: 'leader' }, subject: 'leader' }),

  repair: (chooser, { subject }, as) =>
    atMessage(
      chooser,
      chooser.choose('repair', {
        entries: { to: subject, message: 'append', as },
        acceptance: { from: subject, message: 'append-reply', as },
        rejection: { from: subject, where: whereTrue('reject'), as },
      }),
    ),

  snapshot: (chooser, _, as) => atMessage(chooser, { message: 'snapshot', as }),

  /** Mostly the one that has been tried least in such a situation, so that each gets its turn. */
  file(chooser, situation, as) {
    const { habits } = chooser.known;
    const activities = [...ANY_LOG_DOES, ...habits.filesIn(situation)];
    const moments = activities.map((activity) => atFile(chooser, activity, situation.subject, as));
    return best(moments, ({ when }) => chooser.random.fraction() / (1 + habits.triesOf(when, situation)));
  },
} satisfies Record<string, Draw>;

const WEIGHTS: Readonly<Record<Phase, Partial<Record<keyof typeof MOMENTS, number>>>> = {
  calm: { time: 4, traffic: 1.5, entries: 3, file: 1 },
  backlog: { time: 6, entries: 1 },
  election: { victory: 7, ballot: 3, time: 0.3 },
  'new-leader': { time: 4, entries: 3, file: 1 },
  repair: { time: 4, repair: 3, file: 2 },
  transfer: { time: 2, snapshot: 5, file: 4 },
  compaction: { time: 5, file: 2 },
  change: { change: 10, time: 2 },
  action: { time: 3, entries: 2, file: 12 },
};

export function drawMoment(chooser: Chooser, situation: Situation, name: string): Moment {
  const { space, generator } = chooser;
  const weights = { ...WEIGHTS[situation.phase] };
  weights.ballot = chooser.optional('ballots', weights.ballot ?? 0);
  weights.file = chooser.onFiles(weights.file ?? 0);
  if (space.isBlind || generator.isAlone) {
    Object.assign(weights, { entries: 0, change: 0, ballot: 0, repair: 0, snapshot: 0 });
  }
  if (generator.isAlone) Object.assign(weights, { traffic: 0, victory: 0 });
  // With no quorum, little happens by itself.
  const kind = spareNodesIn(situation, space) < 0 ? 'time' : chooser.pick('moment', weights);
  return MOMENTS[kind](chooser, situation, name);
}

/** The message or the file operation with which a state was reached, if it was one of those. */
export function momentOf(chooser: Chooser, state: string, as: string): Moment | undefined {
  const { topic, detail } = partsOf(state);
  const activity = topic === 'file' ? activityAt(detail) : undefined;
  if (activity && chooser.known.hasFileLayer) return atFile(chooser, activity, undefined, as);
  const message = MESSAGE_CLASSES.find((each) => each === topic && each !== 'other');
  return message && !chooser.space.isBlind ? atMessage(chooser, { message, as }) : undefined;
}
