import type { Check, Violation } from './oracle.ts';

/** Leaders in different terms at one moment are legal; two in one term never are. */
export const checkOneLeaderPerTerm: Check = ({ leaders }) => {
  const firstOfTerm = new Map<string, (typeof leaders)[number]>();
  return leaders.flatMap((claim): Violation[] => {
    const { node, term = '', group = '' } = claim;
    const key = `${group} ${term}`;
    const first = firstOfTerm.get(key) ?? claim;
    firstOfTerm.set(key, first);
    if (first.node === node) return [];
    return [
      {
        oracle: 'cluster-status',
        check: 'two-leaders',
        summary: `${first.node} and ${node} both led term ${term}`,
        evidence: { claims: [first, claim] },
      },
    ];
  });
};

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
