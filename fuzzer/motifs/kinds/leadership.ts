/** Motifs that change the leader. */
import type { Fault, Step } from '../../../model/sequence/sequence.ts';
import { absenceOf, strainOf } from './nodes.ts';
import { messageFaultAt } from './messages.ts';
import { after, at, on, release, type Motif, type Chooser } from '../motif.ts';

const TARGETS = ['vote', 'vote-reply', 'election', 'term', 'leader'];

/** Where messages cannot be read, only the end of an election is told. */
const UNREAD_TARGETS = ['any message', 'leader'];

/**
 * Takes the leader away until a new one has been elected and has taken a write. Then brings the old one back, reads
 * from it, and releases the messages that were held for it.
 */
export const depose: Motif = (chooser) => {
  const [old, successor] = [chooser.name('old'), chooser.name('new')];
  const { begin, end } = absenceOf(chooser, 'leader', old);
  const awayMs = chooser.ms('away', 'short', 'timeout', 'long');
  // After a long absence the old leader's timers fire at once. A request that they start can block until the
  // transport's own timeout, so the round may stay open for that long to see what follows.
  const lingers = chooser.instance.away === 'long' && chooser.pick('then', ['linger', 'go on']) === 'linger';
  return [
    at(chooser.anyMoment(), ...begin),
    on('leader', successor, ...chooser.clientOperation('write', successor, { wait: true })),
    ...chooser.clientOperation('read', old).map((read) => after(0, read)),
    after(awayMs, end, ...chooser.clientOperation('read', old)),
    ...releasesOf(chooser),
    ...(lingers ? [after(chooser.ms('for', 'outlasting'))] : []),
  ];
};

/** Takes the leader away, and disturbs the election: a vote, its reply, or a node that has just changed its term or role. */
export const contest: Motif = (chooser) => {
  const [old, participant] = [chooser.name('old'), chooser.name('player')];
  const { begin, end } = absenceOf(chooser, 'leader', old);
  const target = chooser.pick('target', chooser.context.space.isBlind ? UNREAD_TARGETS : TARGETS);
  const disturbance = (): Step => {
    const when = { kind: 'message', at: 'after-follower-send' } as const;
    if (target === 'any message') return messageFaultAt(chooser, when);
    if (target.startsWith('vote')) return messageFaultAt(chooser, { ...when, message: target });
    return on(target, participant, strainOf(chooser, participant));
  };
  return [
    at(chooser.anyMoment(), ...begin),
    disturbance(),
    after(chooser.ms('away', 'short', 'timeout'), end),
  ];
};

/** Stands between two episodes of a round. It lets the first end, and waits until the cluster takes a write. */
export const rest: Motif = (chooser) => [
  ...releasesOf(chooser),
  after(chooser.ms('for', 'short'), ...chooser.clientOperation('write', 'leader', { wait: true })),
];

/** Ends all the holds that are open, one after another. */
export function releasesOf(chooser: Chooser): Step[] {
  const releases: Fault[] = chooser.context.openHolds.splice(0).map(release);
  if (releases.length === 0) return [];
  if (releases.length > 1 && chooser.pick('first', ['oldest', 'newest']) === 'newest') releases.reverse();
  const gapMs = chooser.ms('gap', 'short', 'timeout');
  return releases.map((fault) => after(gapMs, fault));
}
