/** All that is particular to one kind of fault, apart from the nemesis that carries it out. */
import type { z } from 'zod';
import type { FaultStory } from '../model/records/fault-record.ts';
import type { AppliedFault } from '../model/records/trace.ts';
import type { Route } from '../model/routes.ts';
import type { NativeNames } from '../model/sequence/match.ts';
import type { Fault, FaultModel, Transport, Trigger } from '../model/sequence/sequence.ts';
import type { Draws } from './draws.ts';

/**
 * What a fault acts on. The proxy carries out the first two families itself, and our clients the third. The others
 * are the system faults, which nemeses carry out.
 *
 *     message      the message that fired its step
 *     connection   all that follows on some connections
 *     client       nothing: it is a client's operation, placed among the faults
 *     process      a node's processes, or the data that they leave
 *     network      a node's links
 *     resource     a node's CPU, memory or disk
 *     operator     the cluster, through its own API for administration
 *     plug-in      whatever its own nemesis does
 */
export type FaultFamily =
  'message' | 'connection' | 'client' | 'process' | 'network' | 'resource' | 'operator' | 'plug-in';

export interface FaultDescriptor<Kind extends string = string, Settings = Readonly<Record<string, unknown>>> {
  /** Its name in files, in `--only` and in the trace. */
  readonly kind: Kind;
  readonly family: FaultFamily;

  // How a file spells it.

  /** Reads what follows its name. If this accepts `null`, the name may stand alone. */
  readonly settings: z.ZodType<Settings> | ((names: NativeNames) => z.ZodType<Settings>);
  /** Other names that a file may give it, each with settings of its own. */
  readonly aliases?: Readonly<Record<string, z.ZodType<Settings>>>;
  /** The reverse of `settings`. If absent, they are written as they are, with `forMs` as `for`. */
  write?(settings: Settings): unknown;

  // What it needs. The search asks before it has drawn any settings.

  /** `network` if absent. Where it depends on what is not yet known, it is the strongest that may be needed. */
  readonly model?: FaultModel | Bivariant<Settings, FaultModel>;
  /** Why it cannot be injected at a trigger, if it cannot. */
  misfit?(when: Trigger, settings?: Settings): string | undefined;
  /** Why a protocol's transport does not allow it, if that is known before any message is seen. */
  readonly obstacle?: Bivariant<Settings, string | undefined>;
  /** Set if it does nothing to a protocol that we cannot read. */
  readonly needsDecoding?: boolean;
  /** Set if no member would feel it with its data in memory. */
  readonly needsDisk?: boolean;
  /** Set if the members' data must lie on the file layer. */
  readonly needsFileLayer?: boolean;
  /** Set if its node may come back without what it had stored, and so without the promises that it had made. */
  readonly erasesData?: boolean;
  /** Whether it says what to run. A worker takes no such fault from a job. */
  namesProgram?(settings: Settings): boolean;
  /** Set if the kernel may kill a member because of it. Such an exit is not held against the cluster. */
  readonly mayExhaustMemory?: boolean;

  // How the search draws and shrinks it.

  /** Absent if the search never draws it on its own. */
  draw?(draws: Draws, when?: Trigger): Settings;
  /** Set if it is drawn only when `--only` names it. */
  readonly isOptIn?: boolean;
  /** For a mutation, if that must keep some of the settings. */
  redraw?(settings: Settings, draws: Draws): Settings;
  /** Milder settings to try. Times named `ms` or `forMs` are halved in any case. */
  shrink?(settings: Settings): Settings[];
  /** Other settings, or another trigger, that do much the same in a weaker model. */
  weaken?(settings: Settings, when: Trigger): { readonly settings?: Settings; readonly when?: Trigger };

  // How it is described. The terminal and the trace show a system fault by its kind and its effect.

  /** The routes that it acts on, for its records. */
  routes?(settings: Settings, nodes: readonly string[]): Route[];
  readonly story?: FaultStory;
  /** Set if its node is down from its start to its end. */
  readonly takesNodeDown?: boolean;
  /** Of a fault on a message: what follows its kind in the trace. */
  detail?(applied: AppliedFault, sentTerm?: string): string | undefined;
  /** Of a fault on a message: completes "the message is" on the report page. */
  participle?(applied: AppliedFault): string;
}

/** Taken from a method, so that descriptors with different settings fit into one list. */
type Bivariant<Settings, Answer> = {
  ask(when: Trigger, transport: Transport, settings?: Settings): Answer;
}['ask'];

/** The faults that a descriptor describes. */
export type FaultOf<Descriptor> =
  Descriptor extends FaultDescriptor<infer Kind, infer Settings> ? { readonly kind: Kind } & Settings : never;

/** Infers a descriptor's types from its `kind` and `settings`. */
export function defineFault<Kind extends string, Settings>(
  descriptor: Pick<FaultDescriptor<Kind, Settings>, 'kind' | 'settings'> &
    Omit<FaultDescriptor<Kind, NoInfer<Settings>>, 'settings'>,
): FaultDescriptor<Kind, Settings> {
  return descriptor;
}

export function isKind<Kind extends string, Settings>(
  fault: Fault,
  descriptor: FaultDescriptor<Kind, Settings>,
): fault is Fault & { readonly kind: Kind } & Settings {
  return fault.kind === descriptor.kind;
}

export function isSystemFault({ family }: FaultDescriptor): boolean {
  return family !== 'message' && family !== 'connection' && family !== 'client';
}

/** Whether it is a request to a member's client port. */
export function needsClient({ family }: FaultDescriptor): boolean {
  return family === 'client' || family === 'operator';
}

export function modelAt(
  { model = 'network' }: FaultDescriptor,
  when: Trigger,
  transport: Transport,
  fault?: Fault,
): FaultModel {
  return typeof model === 'string' ? model : model(when, transport, fault);
}
