import type { Check } from '../oracle.ts';

export const checkWriteAfterHealing: Check = ({ recovery }) => {
  if (!recovery || recovery.committed) return [];
  return [
    {
      oracle: 'out-of-service',
      check: 'no-committed-write',
      summary: `no member committed a write in ${Math.round(recovery.waitedMs / 1000)} s after healing`,
      evidence: { members: recovery.replicas },
    },
  ];
};
