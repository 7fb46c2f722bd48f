import type { Check } from '../oracle.ts';

export const checkLeaderAfterHealing: Check = ({ aftermath }) => {
  if (!aftermath || aftermath.committed) return [];
  const statuses = aftermath.replicas.flatMap(({ node, status }) => (status ? [{ node, ...status }] : []));
  // A member that does not answer could be the leader.
  if (statuses.length < aftermath.replicas.length || statuses.some(({ leads }) => leads)) return [];
  return [
    {
      oracle: 'cluster-status',
      check: 'no-leader',
      summary: `no member was leader ${Math.round(aftermath.waitedMs / 1000)} s after healing`,
      evidence: { statuses },
    },
  ];
};
