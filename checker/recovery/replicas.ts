import { groups } from 'd3-array';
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

/** These cover what the workloads' keys do not show: old revisions, deleted keys, and a write applied twice. */
export const checkFingerprintsAgree: Check = ({ recovery }) => {
  const prints = (recovery?.replicas ?? []).flatMap(({ node, fingerprint }) =>
    fingerprint ? { node, ...fingerprint } : [],
  );
  if (new Set(prints.map(({ revision }) => revision)).size > 1) {
    const revisions = Object.fromEntries(prints.map(({ node, revision }) => [node, revision]));
    const given = prints.map(({ node, revision }) => `${revision} on ${node}`).join(', ');
    return inconsistency('revisions-differ', `one write has the revision ${given}`, [{ revisions }]);
  }
  const hashes = prints.flatMap(({ node, revision, hash }) => (hash ? { node, revision, ...hash } : []));
  // A compaction can land between two readings, and changes what is hashed.
  const examples = groups(hashes, ({ compactedTo }) => compactedTo)
    .filter(([, alike]) => new Set(alike.map(({ value }) => value)).size > 1)
    .map(([compactedTo, alike]) => ({
      revision: alike[0]?.revision,
      compactedTo,
      hashes: Object.fromEntries(alike.map(({ node, value }) => [node, value])),
    }));
  return inconsistency('hashes-differ', "the settled replicas' own hashes of one revision differ", examples);
};

/** Whether the client could ask each member for its own copy. */
export function hasCopies({ lacks = [] }: RecoveryReport): boolean {
  return !lacks.includes('readOwnCopy');
}

/** Every view of the registers' final values: the members' own copies, or else what was read back. */
export function finalRegistersOf({ replicas, readBack }: RecoveryReport): readonly Replica[] {
  return readBack ? [readBack] : replicas;
}
