/** Motifs that change the leader. */
import type { Fault, Step } from '../../../model/sequence/sequence.ts';
import { absenceOf } from './absence.ts';
import { harmTo } from './messages.ts';
import { strainOf } from './nodes.ts';
import type { Motif, Chooser } from '../choices.ts';
import { after, at, on, release } from '../steps.ts';

/** The leader is away while its successor takes a write. It comes back, and only then gets what was held for it. */
export const depose: Motif = (chooser) => {
  const [old, successor] = [chooser.name('old'), chooser.name('new')];
  const { begin, end } = absenceOf(chooser, 'leader', old);
  const awayMs = chooser.ms('away', 'short', 'timeout', 'long');
  // A long absence sets off its timers, and what those begin may hang until the transport gives up on it.
  const lingers = chooser.instance.away === 'long' && chooser.pick('then', ['linger', 'go on']) === 'linger';
  return [
    at(chooser.moment(), ...begin),
    on('leader', successor, ...chooser.ask('write', successor, { wait: true })),
    ...chooser.ask('read', old).map((read) => after(0, read)),
    after(awayMs, end, ...chooser.ask('read', old)),
    ...releasesOf(chooser),
    ...(lingers ? [after(chooser.ms('for', 'outlasting'))] : []),
  ];
};

/** The leader is away, and the election is disturbed: one of its messages, or a node that has just played its part. */
export const contest: Motif = (chooser) => {
  const [old, player] = [chooser.name('old'), chooser.name('player')];
  const { begin, end } = absenceOf(chooser, 'leader', old);
  const target = chooser.pick('target', ['vote', 'vote-reply', 'election', 'term', 'leader']);
  const disturbance = (): Step => {
    if (!target.startsWith('vote')) return on(target, player, strainOf(chooser, player));
    const when = { kind: 'message', at: 'after-follower-send', message: target } as const;
    return harmTo(chooser, when);
  };
  return [at(chooser.moment(), ...begin), disturbance(), after(chooser.ms('away', 'short', 'timeout'), end)];
};

/** Ends all the holds that are open, one after another. */
export function releasesOf(chooser: Chooser): Step[] {
  const releases: Fault[] = chooser.context.openHolds.splice(0).map(release);
  if (releases.length === 0) return [];
  if (releases.length > 1 && chooser.pick('first', ['oldest', 'newest']) === 'newest') releases.reverse();
  const gapMs = chooser.ms('gap', 'short', 'timeout');
  return releases.map((fault) => after(gapMs, fault));
}
