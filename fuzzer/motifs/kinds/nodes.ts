/** Motifs that act on whole nodes. */
import { isSystemFault } from '../../../faults/descriptor.ts';
import { drawableKinds, FAULTS } from '../../../faults/index.ts';
import { rolesOf } from '../../../model/sequence/node-reference.ts';
import type { Fault, Step } from '../../../model/sequence/sequence.ts';
import { absenceOf } from './absence.ts';
import { messageFaultAt } from './messages.ts';
import type { Motif, Chooser } from '../choices.ts';
import { after, at, on, release } from '../steps.ts';

/** What a seed draws depends on these coming first. The other system faults follow, in the order of their list. */
const FIRST_STRAINS = ['restart', 'graceful-restart', 'pause', 'partition', 'network-delay'];

/** A follower falls behind, as far as to need a snapshot, and its catching up is disturbed. */
export const lag: Motif = (chooser) => {
  const laggard = chooser.name('laggard');
  const { begin, end } = absenceOf(chooser, 'follower-1', laggard);
  const own = begin.some(({ kind }) => kind === 'hold') ? chooser.context.openHolds.splice(-1) : [];
  const trouble = chooser.choose<() => Step[]>('trouble', {
    none: () => [],
    appends: () => [messageFaultAt(chooser, { kind: 'message', at: 'after-leader-send', to: laggard })],
    node: () => [
      at({ kind: 'message', at: 'after-follower-receive', to: laggard }, strainOf(chooser, laggard)),
    ],
    ...(chooser.context.hasSnapshots && {
      snapshot: () => [on('snapshot', chooser.name('sender'), strainOf(chooser, laggard))],
    }),
  });
  return [
    at(chooser.anyMoment(), ...begin),
    after(chooser.ms('away', 'timeout', 'long'), end, ...own.map(release)),
    ...trouble(),
  ];
};

/** Several nodes die at the same instant, so that only what they had stored is left. */
export const crash: Motif = (chooser) => {
  const roles = rolesOf(chooser.context.space.nodes.length);
  const quorum = Math.floor(roles.length / 2) + 1;
  const nodes = chooser.choose('who', {
    all: roles,
    quorum: roles.slice(0, quorum),
    followers: roles.slice(-quorum),
  });
  return [at(chooser.anyMoment(), ...nodes.map((node): Fault => ({ kind: 'restart', node })))];
};

/** One system fault on one node or its links. */
export const strain: Motif = (chooser) => [
  at(chooser.anyMoment(), strainOf(chooser, chooser.pick('node', ['leader', 'follower-1']))),
];

/** Any system fault but a kill, which `absenceOf` covers. */
export function strainOf(chooser: Chooser, node: string): Fault {
  const { generator } = chooser;
  const { faults, descriptors = FAULTS } = generator.space;
  const systemFaults = drawableKinds(descriptors.filter(isSystemFault)).filter((kind) => kind !== 'kill');
  const strains = [...new Set([...FIRST_STRAINS, ...systemFaults])];
  const allowed = strains.filter((kind) => faults.includes(kind));
  return generator.fault(undefined, chooser.pick('strain', allowed.length > 0 ? allowed : strains), {
    ...generator.draws,
    node: () => node,
    durationMs: () => chooser.ms('for', 'timeout', 'long'),
  });
}
