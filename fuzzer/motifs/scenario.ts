/** A round as a workload and a few motifs, and how that becomes a sequence. */
import { modelAt } from '../../faults/descriptor.ts';
import { needsFileLayer } from '../../faults/index.ts';
import { powerLoss } from '../../faults/kinds/storage.ts';
import type { Fault, Sequence, Step } from '../../model/sequence/sequence.ts';
import { isWellFormed } from '../../sequences/well-formed.ts';
import type { Generator } from '../generator.ts';
import { contest, depose, releasesOf, rest } from './kinds/leadership.ts';
import { loose } from './kinds/loose.ts';
import { forge, strike } from './kinds/messages.ts';
import { crash, lag, strain } from './kinds/nodes.ts';
import { replace } from './kinds/operator.ts';
import { backlog, echo } from './kinds/setup.ts';
import { crashPoint } from './kinds/storage.ts';
import { Chooser, type MotifChoices, type Motif, type MotifContext } from './motif.ts';

/** These leave messages held or duplicated, for a main motif to meet. */
export const SETUP_MOTIFS = { backlog, echo };
export const MAIN_MOTIFS = {
  contest,
  crash,
  'crash-point': crashPoint,
  depose,
  forge,
  lag,
  loose,
  replace,
  strain,
  strike,
};

export const REST: MotifChoices = { motif: 'rest' };

const MOTIFS = new Map<string, Motif>(Object.entries({ ...SETUP_MOTIFS, ...MAIN_MOTIFS, rest }));

export interface Scenario {
  readonly workload: string;
  readonly motifs: readonly MotifChoices[];
}

export interface ExpandedScenario extends Scenario {
  readonly sequence: Sequence;
}

/** Makes the choices that are still open. Returns nothing if the sequence is not allowed on this cluster. */
export function expand(
  { workload, motifs }: Scenario,
  context: MotifContext,
  generator: Generator,
): ExpandedScenario | undefined {
  const choosers = motifs.map((given, position) => new Chooser(context, given, position));
  const sequence: Step[] = [];
  for (const [position, chooser] of choosers.entries()) {
    const motif = MOTIFS.get(chooser.instance.motif);
    if (!motif) return undefined;
    sequence.push(...motif(chooser), ...(position === choosers.length - 1 ? releasesOf(chooser) : []));
  }
  const isAllowed = sequence.every((step) =>
    step.inject.every((fault) => allows(generator, fault, step) && canFire(context, generator, fault, step)),
  );
  if (!isAllowed || !isWellFormed(sequence, context.space)) return undefined;
  // The file layer comes and goes with power loss, which is left out where a machine lacks it.
  if (needsFileLayer(sequence) && !generator.mayDraw(powerLoss.kind)) return undefined;
  return { workload, sequence, motifs: choosers.map(({ instance }) => instance) };
}

/** A step that waits for a message which may be overtaken or duplicated blocks all behind it, where none may. */
function canFire(
  { traffic, space }: MotifContext,
  generator: Generator,
  fault: Fault,
  { when }: Step,
): boolean {
  if (when.kind !== 'message') return true;
  if (!traffic.some(({ message, inOrder }) => inOrder && message === (when.message ?? message))) return true;
  const transport = { ...space.transport, allowsOvertaking: false, allowsDuplicates: false };
  return generator.descriptorOf(fault.kind).obstacle?.(when, transport, fault) === undefined;
}

function allows(generator: Generator, fault: Fault, { when }: Step): boolean {
  const descriptor = generator.descriptorOf(fault.kind);
  // A fault that is never drawn only ends another.
  if (!descriptor.draw || descriptor.family === 'client') return true;
  // A duplicated proposal counts as forged, but is left out even where forging is allowed: it breaks any Raft.
  const isForgery = modelAt(descriptor, when, generator.space.transport, fault) === 'forged';
  return (
    generator.space.faults.includes(fault.kind) &&
    generator.allows(fault.kind, when) &&
    isForgery === (descriptor.model === 'forged')
  );
}
