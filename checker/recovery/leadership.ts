import type { Check } from '../oracle.ts';

export const checkLeaderAfterHealing: Check = ({ recovery }) => {
  if (!recovery || recovery.committed) return [];
  const statuses = recovery.replicas.flatMap(({ node, status }) => (status ? [{ node, ...status }] : []));
  // A member that does not answer could be the leader.
  if (statuses.length < recovery.replicas.length || statuses.some(({ leads }) => leads)) return [];
  return [
    {
      oracle: 'cluster-status',
      check: 'no-leader',
      summary: `no member was leader ${Math.round(recovery.waitedMs / 1000)} s after healing`,
      evidence: { statuses },
    },
  ];
};
