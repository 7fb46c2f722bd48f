/** What an operator does to a running cluster, through the system's own API. */
import { flag, text } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { onNode, optionalSettings, settingsOf } from '../settings.ts';

/** Whether the next step is armed only once the action has ended. */
const wait = flag.optional();

/** Has the leader hand over to `node`, or without one to any voter. */
export const transferLeadership = defineFault({
  kind: 'transfer-leadership',
  family: 'operator',
  settings: optionalSettings(settingsOf({ node: text.optional(), as: text.optional(), wait })),
  draw: ({ node }) => {
    const heir = node();
    return heir === 'leader' ? {} : { node: heir };
  },
  story: { start: 'The leader is asked to hand over.' },
});

export const snapshot = defineFault({
  kind: 'snapshot',
  family: 'operator',
  settings: onNode({ wait }),
  draw: ({ node }) => ({ node: node() }),
  story: { start: '{node} is asked for a snapshot.' },
});

/** Discards the store's old revisions. */
export const compact = defineFault({
  ...snapshot,
  kind: 'compact',
  story: { start: '{node} is asked to compact the history.' },
});

export const defragment = defineFault({
  ...snapshot,
  kind: 'defragment',
  story: { start: '{node} is asked to defragment its data.' },
});

/** Of two voters, one may leave before the other has learnt of the commit. That one could never be elected. */
export const FEWEST_VOTERS = 2;

export const removeMember = defineFault({
  ...snapshot,
  kind: 'remove-member',
  story: { start: 'The cluster is asked to remove {node}.', end: '{node} is no longer a member.' },
});

/** Brings a removed member back as a new one, with no data. */
export const addMember = defineFault({
  kind: 'add-member',
  family: 'operator',
  settings: onNode({ learner: flag.optional(), wait }),
  erasesData: true,
  shrink: ({ learner, ...asVoter }) => (learner ? [asVoter] : []),
  story: { start: '{node} is to join again, with no data.', end: '{node} has joined.' },
});

export const promoteMember = defineFault({
  kind: 'promote-member',
  family: 'operator',
  settings: onNode({ wait }),
  story: { start: 'The cluster is asked to let {node} vote.', end: '{node} is a voter.' },
});

export const OPERATOR_ACTIONS = [
  transferLeadership,
  snapshot,
  compact,
  defragment,
  removeMember,
  addMember,
  promoteMember,
];

export type OperatorAction = (typeof OPERATOR_ACTIONS)[number]['kind'];
