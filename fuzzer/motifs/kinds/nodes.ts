/** Motifs that act on whole nodes. */
import { isSystemFault } from '../../../faults/descriptor.ts';
import { drawableKinds, FAULTS } from '../../../faults/index.ts';
import { rolesOf } from '../../../model/sequence/node-reference.ts';
import type { Fault, Step } from '../../../model/sequence/sequence.ts';
import { after, at, on, release, type Motif, type Chooser } from '../motif.ts';
import { messageFaultAt } from './messages.ts';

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
  const death = chooser.pick('death', ['restart', 'power-loss']);
  const fault = faultOn(chooser, death, 'leader');
  return [at(chooser.anyMoment(), ...nodes.map((node): Fault => ({ ...fault, node })))];
};

/** One system fault on one node or its links. */
export const strain: Motif = (chooser) => [
  at(chooser.anyMoment(), strainOf(chooser, chooser.pick('node', ['leader', 'follower-1']))),
];

/** Any system fault but a kill, which `absenceOf` covers. */
export function strainOf(chooser: Chooser, node: string): Fault {
  const { generator } = chooser;
  const { descriptors = FAULTS } = generator.space;
  const systemFaults = drawableKinds(descriptors.filter(isSystemFault)).filter((kind) => kind !== 'kill');
  const strains = [...new Set([...FIRST_STRAINS, ...systemFaults])];
  const allowed = strains.filter((kind) => generator.mayDraw(kind));
  return faultOn(chooser, chooser.pick('strain', allowed.length > 0 ? allowed : strains), node);
}

/** A fault of that kind on that node, with its other settings drawn. */
export function faultOn(chooser: Chooser, kind: string, node: string): Fault {
  const { generator } = chooser;
  return generator.fault(undefined, kind, {
    ...generator.draws,
    node: () => node,
    durationMs: () => chooser.ms('for', 'timeout', 'long'),
  });
}

/** How a node leaves its cluster, and comes back. If `begin` starts a hold, `end` does not release it. */
interface Absence {
  readonly begin: Fault[];
  readonly end: Fault;
}

/** Kills, cuts off or pauses a node: to its peers these all look like silence. Later steps can name it by `as`. */
export function absenceOf(chooser: Chooser, node: string, as: string): Absence {
  const input = (): Fault => chooser.hold('input', { to: as });
  const resume = { kind: 'resume', node: as } as const;
  const reconnect = { kind: 'reconnect', node: as } as const;
  switch (chooser.pick('how', ['killed', 'cut', 'held', 'paused', 'paused and held'])) {
    case 'killed':
      return { begin: [{ kind: 'kill', node, as }], end: { kind: 'start', node: as } };
    case 'cut':
      return { begin: [{ kind: 'partition', node, as }], end: reconnect };
    case 'held':
      return { begin: [{ kind: 'partition', node, as, direction: 'out' }, input()], end: reconnect };
    case 'paused':
      return { begin: [{ kind: 'pause', node, as }], end: resume };
    case 'paused and held':
      return { begin: [{ kind: 'pause', node, as }, input()], end: resume };
  }
}
