/** Motifs that make a link slow. Their effect outlasts their steps, so that the next motif plays against it. */
import type { Motif } from './scene.ts';
import { after } from './steps.ts';

/** One link is held while a client uses it. The oldest part may then go on, and the rest waits for a later motif. */
export const backlog: Motif = (scene) => {
  const from = scene.pick('from', ['follower', 'leader']);
  const ends = from === 'leader' ? { from, to: 'follower-1' } : { from: 'follower-1', to: 'leader' };
  const hold = scene.hold('backlog', ends);
  const classes = scene.stage.traffic.filter((flow) => flow.from === from).map(({ message }) => message);
  const through = scene.pick('through', ['nothing', ...classes]);
  return [
    after(0, hold, ...scene.ask('read', 'follower-1'), ...scene.ask('write', 'follower-1')),
    after(
      scene.ms('held', 'short', 'timeout'),
      ...(through === 'nothing' ? [] : [{ kind: 'release', hold: hold.name, through } as const]),
    ),
  ];
};

/** All that one node sends is late, for several times as long. */
export const slow: Motif = (scene) => {
  const node = scene.pick('node', ['leader', 'follower-1']);
  const ms = scene.ms('by', 'short', 'timeout');
  const forMs = 2 * (ms + scene.stage.space.timeouts.electionMs);
  return [after(0, { kind: 'network-delay', node, ms, forMs }), after(ms)];
};
