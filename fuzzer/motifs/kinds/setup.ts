/** Setup motifs. They leave messages in flight, which arrive during the next motif. */
import { after, type Motif } from '../motif.ts';

/** Of the copies' delay, the part for which messages are copied. Earlier copies would arrive before any election. */
const ECHOED_SHARE = 1 / 4;

/** Holds one link while a client uses it. It may release the oldest messages, and leaves the rest to a later motif. */
export const backlog: Motif = (chooser) => {
  const from = chooser.pick('from', ['follower', 'leader']);
  const ends = from === 'leader' ? { from, to: 'follower-1' } : { from: 'follower-1', to: 'leader' };
  const hold = chooser.hold('backlog', ends);
  const classes = chooser.context.traffic
    .filter((flow) => flow.from === from)
    .flatMap(({ message }) => message ?? []);
  const through = chooser.pick('through', ['nothing', ...classes]);
  return [
    after(
      0,
      hold,
      ...chooser.clientOperation('read', 'follower-1'),
      ...chooser.clientOperation('write', 'follower-1'),
    ),
    after(
      chooser.ms('held', 'short', 'timeout'),
      ...(through === 'nothing' ? [] : [{ kind: 'release', hold: hold.name, through } as const]),
    ),
  ];
};

/** Duplicates all that one role sends for a while. The copies arrive late enough for the leader to have changed. */
export const echo: Motif = (chooser) => {
  const from = chooser.pick('from', ['follower', 'leader']);
  // Long enough to outlast an election.
  const ms = 2 * chooser.ms('half', 'timeout');
  const flows = chooser.context.traffic.filter((flow) => flow.from === from);
  const times =
    Math.ceil(flows.reduce((sum, { perSecond }) => sum + perSecond, 0) * (ms / 1000) * ECHOED_SHARE) || 1;
  return [
    { when: { kind: 'message', at: `after-${from}-send` }, times, inject: [{ kind: 'duplicate', ms }] },
  ];
};
