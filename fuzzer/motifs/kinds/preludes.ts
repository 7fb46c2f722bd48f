/** Motifs whose effect outlasts their steps, so that the next motif plays against it. */
import type { Motif } from '../choices.ts';
import { after } from '../steps.ts';

/** One link is held while a client uses it. The oldest part may then go on, and the rest waits for a later motif. */
export const backlog: Motif = (chooser) => {
  const from = chooser.pick('from', ['follower', 'leader']);
  const ends = from === 'leader' ? { from, to: 'follower-1' } : { from: 'follower-1', to: 'leader' };
  const hold = chooser.hold('backlog', ends);
  const classes = chooser.context.traffic.filter((flow) => flow.from === from).map(({ message }) => message);
  const through = chooser.pick('through', ['nothing', ...classes]);
  return [
    after(0, hold, ...chooser.ask('read', 'follower-1'), ...chooser.ask('write', 'follower-1')),
    after(
      chooser.ms('held', 'short', 'timeout'),
      ...(through === 'nothing' ? [] : [{ kind: 'release', hold: hold.name, through } as const]),
    ),
  ];
};

/** All that one side sends for a while arrives a second time, that while later, whatever has happened since. */
export const echo: Motif = (chooser) => {
  const from = chooser.pick('from', ['follower', 'leader']);
  // Long enough to outlast an election.
  const ms = 2 * chooser.ms('half', 'timeout');
  const flows = chooser.context.traffic.filter((flow) => flow.from === from);
  const times = Math.ceil(flows.reduce((sum, { perSecond }) => sum + perSecond, 0) * (ms / 1000)) || 1;
  return [
    { when: { kind: 'message', at: `after-${from}-send` }, times, inject: [{ kind: 'duplicate', ms }] },
  ];
};
