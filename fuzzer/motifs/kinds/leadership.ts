/** Motifs that change the leader. */
import type { Fault, Step } from '../../../model/sequence/sequence.ts';
import { absenceOf } from './absence.ts';
import { harmTo } from './messages.ts';
import { strainOf } from './nodes.ts';
import type { Motif, Scene } from '../choices.ts';
import { after, at, on, release } from '../steps.ts';

/** The leader is away while its successor takes a write. It comes back, and only then gets what was held for it. */
export const depose: Motif = (scene) => {
  const [old, successor] = [scene.name('old'), scene.name('new')];
  const { begin, end } = absenceOf(scene, 'leader', old);
  const awayMs = scene.ms('away', 'short', 'timeout', 'long');
  // A long absence sets off its timers, and what those begin may hang until the transport gives up on it.
  const lingers = scene.instance.away === 'long' && scene.pick('then', ['linger', 'go on']) === 'linger';
  return [
    at(scene.moment(), ...begin),
    on('leader', successor, ...scene.ask('write', successor, { wait: true })),
    ...scene.ask('read', old).map((read) => after(0, read)),
    after(awayMs, end, ...scene.ask('read', old)),
    ...releasesOf(scene),
    ...(lingers ? [after(scene.ms('for', 'outlasting'))] : []),
  ];
};

/** The leader is away, and the election is disturbed: one of its messages, or a node that has just played its part. */
export const contest: Motif = (scene) => {
  const [old, player] = [scene.name('old'), scene.name('player')];
  const { begin, end } = absenceOf(scene, 'leader', old);
  const target = scene.pick('target', ['vote', 'vote-reply', 'election', 'term', 'leader']);
  const disturbance = (): Step => {
    if (!target.startsWith('vote')) return on(target, player, strainOf(scene, player));
    const when = { kind: 'message', at: 'after-follower-send', message: target } as const;
    return harmTo(scene, when);
  };
  return [at(scene.moment(), ...begin), disturbance(), after(scene.ms('away', 'short', 'timeout'), end)];
};

/** Ends all the holds that are open, one after another. */
export function releasesOf(scene: Scene): Step[] {
  const releases: Fault[] = scene.stage.openHolds.splice(0).map(release);
  if (releases.length === 0) return [];
  if (releases.length > 1 && scene.pick('first', ['oldest', 'newest']) === 'newest') releases.reverse();
  const gapMs = scene.ms('gap', 'short', 'timeout');
  return releases.map((fault) => after(gapMs, fault));
}
