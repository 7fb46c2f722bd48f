import type { Protocol } from '../protocol.ts';
import { RaftRoles, STATE_CHANGES } from './roles.ts';
import { RaftRules } from './rules/index.ts';

export const raft: Protocol = {
  name: 'raft',
  stateChanges: STATE_CHANGES,
  trackRoles: (report) => new RaftRoles(report),
  invariants: () => new RaftRules(),
  // Idle appends, heartbeats and housekeeping go on in a healthy cluster too.
  churnIn(record) {
    if (record.kind === 'state') {
      return record.source === 'wire' && record.point === 'rejection' ? 'rejections' : undefined;
    }
    if (record.kind !== 'message') return undefined;
    if (record.message === 'vote' || record.message === 'pre-vote') return 'elections';
    return record.message === 'snapshot' ? 'snapshots' : undefined;
  },
};
