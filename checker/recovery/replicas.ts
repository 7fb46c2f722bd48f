import { MOST_EXAMPLES } from '../oracle.ts';
import type { Check } from '../oracle.ts';

export const checkReplicasAgree: Check = ({ recovery }) => {
  const copies = recovery?.replicas.flatMap(({ node, values }) => (values ? [{ node, values }] : [])) ?? [];
  const keys = new Set(copies.flatMap(({ values }) => Object.keys(values)));
  const differing = [...keys].filter(
    (key) => new Set(copies.map(({ values }) => JSON.stringify(values[key]))).size > 1,
  );
  if (differing.length === 0) return [];
  const examples = differing.slice(0, MOST_EXAMPLES).map((key) => ({
    key,
    values: Object.fromEntries(copies.map(({ node, values }) => [node, values[key] ?? null])),
  }));
  return [
    {
      oracle: 'inconsistency',
      check: 'replicas-differ',
      summary: `the settled replicas differ on ${differing.length} of ${keys.size} keys`,
      evidence: { examples },
    },
  ];
};

/** Trailing for a while is legal. Trailing until the deadline, while the others commit, is not. */
export const checkReplicasCatchUp: Check = ({ recovery }) => {
  const behind = recovery?.replicas.filter(({ values }) => !values) ?? [];
  if (!recovery?.committed || behind.length === 0) return [];
  const nodes = behind.map(({ node }) => node).join(', ');
  return [
    {
      oracle: 'inconsistency',
      check: 'replica-behind',
      summary: `${nodes} had not caught up ${Math.round(recovery.waitedMs / 1000)} s after healing`,
      evidence: { members: behind },
    },
  ];
};
