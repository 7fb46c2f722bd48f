import type { RecoveryReport, Replica } from '../../model/records/observations.ts';
import { inconsistency } from '../inconsistency.ts';
import type { Check } from '../oracle.ts';

export const checkReplicasAgree: Check = ({ recovery }) => {
  const copies = recovery?.replicas.flatMap(({ node, values }) => (values ? [{ node, values }] : [])) ?? [];
  const keys = new Set(copies.flatMap(({ values }) => Object.keys(values)));
  const differing = [...keys].filter(
    (key) => new Set(copies.map(({ values }) => JSON.stringify(values[key]))).size > 1,
  );
  const examples = differing.map((key) => ({
    key,
    values: Object.fromEntries(copies.map(({ node, values }) => [node, values[key] ?? null])),
  }));
  const summary = `the settled replicas differ on ${differing.length} of ${keys.size} keys`;
  return inconsistency('replicas-differ', summary, examples);
};

/** Whether the client could ask each member for its own copy. */
export function hasCopies({ lacks = [] }: RecoveryReport): boolean {
  return !lacks.includes('readOwnCopy');
}

/** Every view of the registers' final values: the members' own copies, or else what was read back. */
export function finalRegistersOf({ replicas, readBack }: RecoveryReport): readonly Replica[] {
  return readBack ? [readBack] : replicas;
}
