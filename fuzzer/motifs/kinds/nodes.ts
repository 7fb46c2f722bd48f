/** Motifs that act on whole nodes. */
import { rolesOf } from '../../../model/sequence/node-reference.ts';
import type { Fault, Step } from '../../../model/sequence/sequence.ts';
import { drawSystemFault } from '../../system-faults.ts';
import { absenceOf } from './absence.ts';
import { harmTo } from './messages.ts';
import type { Motif, Scene } from '../choices.ts';
import { after, at, on, release } from '../steps.ts';

const STRAINS = [
  'restart',
  'graceful-restart',
  'pause',
  'partition',
  'network-delay',
  'network-loss',
  'bandwidth',
  'cpu-load',
  'memory-load',
  'disk-load',
  'disk-stall',
] as const;

/** A follower falls behind, as far as to need a snapshot, and its catching up is disturbed. */
export const lag: Motif = (scene) => {
  const laggard = scene.name('laggard');
  const { begin, end } = absenceOf(scene, 'follower-1', laggard);
  const own = begin.some(({ kind }) => kind === 'hold') ? scene.stage.openHolds.splice(-1) : [];
  const trouble = scene.choose<() => Step[]>('trouble', {
    none: () => [],
    appends: () => [harmTo(scene, { kind: 'message', at: 'after-leader-send', to: laggard })],
    node: () => [
      at({ kind: 'message', at: 'after-follower-receive', to: laggard }, strainOf(scene, laggard)),
    ],
    ...(scene.stage.hasSnapshots && {
      snapshot: () => [on('snapshot', scene.name('sender'), strainOf(scene, laggard))],
    }),
  });
  return [
    at(scene.moment(), ...begin),
    after(scene.ms('away', 'timeout', 'long'), end, ...own.map(release)),
    ...trouble(),
  ];
};

/** Several nodes die at the same instant, so that only what they had stored is left. */
export const crash: Motif = (scene) => {
  const roles = rolesOf(scene.stage.space.nodes.length);
  const quorum = Math.floor(roles.length / 2) + 1;
  const nodes = scene.choose('who', {
    all: roles,
    quorum: roles.slice(0, quorum),
    followers: roles.slice(-quorum),
  });
  return [at(scene.moment(), ...nodes.map((node): Fault => ({ kind: 'restart', node })))];
};

/** One node, or its links, has a bad spell. */
export const strain: Motif = (scene) => [
  at(scene.moment(), strainOf(scene, scene.pick('node', ['leader', 'follower-1']))),
];

export function strainOf(scene: Scene, node: string): Fault {
  const { generator } = scene;
  const allowed = STRAINS.filter((kind) => scene.stage.space.faults.includes(kind));
  return drawSystemFault(scene.pick('strain', allowed.length > 0 ? allowed : STRAINS), {
    random: generator.random,
    node: () => node,
    nodes: () => generator.nodes(),
    delayMs: () => generator.delayMs(),
    spellMs: () => scene.ms('for', 'timeout', 'long'),
  });
}
