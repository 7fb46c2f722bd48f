/** Motifs in which an operator is at work. */
import type { Fault } from '../../../model/sequence/sequence.ts';
import { after, at, type Motif } from '../motif.ts';
import { strainOf } from './nodes.ts';

/** A member is replaced, perhaps by way of a learner, while another fault strikes it or a member that stays. */
export const replace: Motif = (chooser) => {
  const { generator } = chooser;
  const roles = generator.draws.nodes();
  const leaver = chooser.pick('node', roles.slice(0, 2));
  const node = chooser.name('leaver');
  const hasLearners = generator.allows('promote-member', { kind: 'after', ms: 0 });
  const learner = chooser.pick('role', hasLearners ? ['voter', 'learner'] : ['voter']) === 'learner';
  const changes: Fault[] = [
    { kind: 'remove-member', node: leaver, as: node },
    { kind: 'add-member', node, ...(learner && { learner }) },
    ...(learner ? [{ kind: 'promote-member', node }] : []),
  ];
  const troubled = chooser.pick(
    'during',
    changes.map(({ kind }) => kind),
  );
  const victim = chooser.choose('victim', {
    leaver: node,
    other: roles.at(-1) ?? node,
    leader: roles[0] ?? node,
  });
  return changes.flatMap((change, index) => {
    const when = index === 0 ? chooser.anyMoment() : ({ kind: 'after', ms: 0 } as const);
    if (change.kind !== troubled) return at(when, { ...change, wait: true });
    return [at(when, change), after(chooser.ms('pause', 'short', 'long'), strainOf(chooser, victim))];
  });
};
