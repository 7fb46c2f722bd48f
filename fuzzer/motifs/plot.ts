/** A round as a workload and a few motifs, and how that becomes a sequence. */
import { isClientOperation, modelOf, REWRITES } from '../../model/sequence/sequence.ts';
import type { Fault, Sequence, Step } from '../../model/sequence/sequence.ts';
import { ENDINGS } from '../../faults/system.ts';
import { isWellFormed } from '../../model/sequence/well-formed.ts';
import type { Generator } from '../generator.ts';
import { contest, depose, releasesOf } from './kinds/leadership.ts';
import { loose } from './kinds/loose.ts';
import { forge, strike } from './kinds/messages.ts';
import { crash, lag, strain } from './kinds/nodes.ts';
import { backlog, echo } from './kinds/preludes.ts';
import { Chooser } from './choices.ts';
import type { Instance, Motif, MotifContext } from './choices.ts';

/** These prepare the ground, and mean little with nothing after them. */
export const PRELUDES = { backlog, echo };
export const EVENTS = { contest, crash, depose, forge, lag, loose, strain, strike };

const MOTIFS = new Map<string, Motif>(Object.entries({ ...PRELUDES, ...EVENTS }));

export interface Plot {
  readonly workload: string;
  readonly motifs: readonly Instance[];
}

export interface Script extends Plot {
  readonly sequence: Sequence;
}

/** Makes the choices that the plot leaves open. Gives nothing if the result is not allowed on this cluster. */
export function writeScript(
  { workload, motifs }: Plot,
  context: MotifContext,
  generator: Generator,
): Script | undefined {
  const scenes = motifs.map((given, position) => new Chooser(context, given, position));
  const sequence: Step[] = [];
  for (const [position, chooser] of scenes.entries()) {
    const motif = MOTIFS.get(chooser.instance.motif);
    if (!motif) return undefined;
    sequence.push(...motif(chooser), ...(position === scenes.length - 1 ? releasesOf(chooser) : []));
  }
  const isAllowed = sequence.every((step) => step.inject.every((fault) => allows(generator, fault, step)));
  if (!isAllowed || !isWellFormed(sequence, context.space.nodes)) return undefined;
  return { workload, sequence, motifs: scenes.map(({ instance }) => instance) };
}

function allows(generator: Generator, fault: Fault, { when }: Step): boolean {
  if (fault.kind === 'release' || isClientOperation(fault) || ENDINGS.some((kind) => kind === fault.kind)) {
    return true;
  }
  // A doubled proposal is a forgery too, and breaks any Raft.
  const isForgery = modelOf(fault, when, generator.space.transport) === 'forged';
  return (
    generator.space.faults.includes(fault.kind) &&
    generator.allows(fault.kind, when) &&
    isForgery === REWRITES.includes(fault.kind)
  );
}
