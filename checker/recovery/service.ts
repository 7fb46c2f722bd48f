import type { Check } from '../oracle.ts';

export const checkWriteAfterHealing: Check = ({ aftermath }) => {
  if (!aftermath || aftermath.committed) return [];
  return [
    {
      oracle: 'out-of-service',
      check: 'no-committed-write',
      summary: `no member committed a write in ${Math.round(aftermath.waitedMs / 1000)} s after healing`,
      evidence: { members: aftermath.replicas },
    },
  ];
};
