import { drawPartialRelease, hold } from '../faults/kinds/hold.ts';
import { isKind, modelAt, type FaultDescriptor, type FaultFamily } from '../faults/descriptor.ts';
import { FROM_LEADER, TO_LEADER, type Draws, type DrawSpace } from '../faults/draws.ts';
import { descriptorOf } from '../faults/index.ts';
import type { Random } from '../model/random.ts';
import { rolesOf, SERVICE_PREFIX, type NodeReference } from '../model/sequence/node-reference.ts';
import { REQUEST_POINTS } from '../model/sequence/request.ts';
import { faultsIn, isWithin, TRIGGER_POINTS } from '../model/sequence/sequence.ts';
import type { Fault, Sequence, Step, Trigger } from '../model/sequence/sequence.ts';
import { isWellFormed, type KnownNames } from '../sequences/well-formed.ts';

/** All that the fuzzer knows of a cluster, and what it may do to it. */
export interface SearchSpace extends DrawSpace, KnownNames {
  /** Set where the clients' requests go through the proxy too. */
  readonly seesRequests?: boolean;
  /** The kinds to draw from. */
  readonly faults: readonly string[];
}

export const MOST_STEPS = 12;
export const MOST_FAULTS_IN_A_STEP = 3;
const MOST_FIRST_STEPS = 6;

const BETWEEN_MEMBERS: readonly FaultFamily[] = ['message', 'connection', 'network'];

/** Draws the parts of fault sequences. It names nodes by role where it can, since another node may lead the next round. */
export class Generator {
  readonly draws: Draws;

  constructor(
    readonly space: SearchSpace,
    readonly random: Random,
  ) {
    this.draws = drawsFor(space, random);
  }

  sequence(mostSteps = MOST_FIRST_STEPS): Sequence {
    return this.withReleases(Array.from({ length: this.random.integer(1, mostSteps) }, () => this.step()));
  }

  /** The sequence with a release, somewhere later, for each hold among these faults of its own. */
  withReleases(sequence: Sequence, faults = faultsIn(sequence)): Sequence {
    const { random } = this;
    const holds = faults.filter((fault) => isKind(fault, hold));
    return holds.reduce((steps, fault, done) => {
      const start = steps.findIndex(({ inject }) => inject.includes(fault));
      const end = random.integer(start + 1, steps.length);
      const released = steps.toSpliced(end, 0, this.#afterDelay({ kind: 'release', hold: fault.name }));
      if (released.length + holds.length - done > MOST_STEPS || random.chance(0.5)) return released;
      return released.toSpliced(
        random.integer(start + 1, end),
        0,
        this.#afterDelay(drawPartialRelease(this.draws, fault.name, fault.match?.message === undefined)),
      );
    }, sequence);
  }

  /** Whether a sequence is short enough, and can be written to a file. */
  accepts(sequence: Sequence): boolean {
    return sequence.length <= MOST_STEPS && isWellFormed(sequence, this.space);
  }

  step(): Step {
    const when = this.trigger();
    return { when, times: this.times(), inject: [this.anyFault(when)] };
  }

  /** A trigger at which some fault is allowed, and at which all of `faults` are. */
  trigger(faults: readonly Fault[] = []): Trigger {
    const fitting = this.triggers().filter(
      (when) => this.kindsAt(when).length > 0 && faults.every(({ kind }) => this.allows(kind, when)),
    );
    return this.random.pick(fitting);
  }

  /** Mostly once; sometimes up to as often as a broadcast takes. */
  times(): number {
    return this.random.chance(0.7) ? 1 : this.random.integer(2, Math.max(2, this.space.nodes.length - 1));
  }

  fault(when: Trigger | undefined, kind: string, draws = this.draws): Fault {
    return { kind, ...this.descriptorOf(kind).draw?.(draws, when) };
  }

  /** A message fault is drawn twice as often as a system fault, which costs the round seconds. */
  anyFault(when: Trigger): Fault {
    const kinds = this.kindsAt(when);
    const onMessages = kinds.filter((kind) => this.descriptorOf(kind).family === 'message');
    return this.fault(when, this.random.pick([...kinds, ...onMessages]));
  }

  /** The fault with its settings drawn anew. */
  vary(fault: Fault, when: Trigger): Fault {
    const settings = this.descriptorOf(fault.kind).redraw?.(fault, this.draws);
    return settings ? { kind: fault.kind, ...settings } : this.fault(when, fault.kind);
  }

  descriptorOf(kind: string): FaultDescriptor {
    return descriptorOf(kind, this.space.descriptors);
  }

  allows(kind: string, when: Trigger): boolean {
    const { isBlind, transport, strongestModel } = this.space;
    const descriptor = this.descriptorOf(kind);
    return (
      !(isBlind && descriptor.needsDecoding) &&
      !(this.isAlone && (when.kind === 'message' || BETWEEN_MEMBERS.includes(descriptor.family))) &&
      (descriptor.misfit?.(when) ?? descriptor.obstacle?.(when, transport)) === undefined &&
      isWithin(modelAt(descriptor, when, transport), strongestModel)
    );
  }

  /** Whether a fault that needs no message is among those to draw, and allowed. */
  mayDraw(kind: string): boolean {
    return this.space.faults.includes(kind) && this.allows(kind, { kind: 'after', ms: 0 });
  }

  /** Whether the cluster has one member, and so no messages. */
  get isAlone(): boolean {
    return this.space.nodes.length === 1;
  }

  /** Whether any fault at all is allowed. */
  get isUsable(): boolean {
    return this.triggers().some((when) => this.kindsAt(when).length > 0);
  }

  /** A release cannot wait for a message, since its hold may have silenced the sender. */
  #afterDelay(release: Fault): Step {
    return { when: { kind: 'after', ms: this.draws.delayMs() }, times: 1, inject: [release] };
  }

  triggers(): Trigger[] {
    const { seesRequests, lacksRoles } = this.space;
    const nodes = lacksRoles ? [undefined] : [undefined, 'leader'];
    const onRequests = REQUEST_POINTS.flatMap((at) =>
      nodes.map((node): Trigger => ({ kind: 'request', at, node })),
    );
    const steady: Trigger[] = this.isAlone
      ? [{ kind: 'after', ms: this.space.timeouts.heartbeatMs }]
      : this.#messageTriggers();
    return [...steady, ...(seesRequests ? onRequests : [])];
  }

  /** Only the steady traffic: a step that waited for anything rarer would block all the steps behind it. */
  #messageTriggers(): Trigger[] {
    const { isBlind, lacksRoles } = this.space;
    // A node that is not known to lead counts as a follower.
    const points = TRIGGER_POINTS.filter((at) => !lacksRoles || at.includes('follower'));
    if (isBlind) return points.map((at) => ({ kind: 'message', at }));
    return points.flatMap((at) => {
      const classes = /leader-send|follower-receive/.test(at) ? FROM_LEADER : TO_LEADER;
      return classes.map((message): Trigger => ({ kind: 'message', at, message }));
    });
  }

  kindsAt(when: Trigger): string[] {
    return this.space.faults.filter((kind) => this.allows(kind, when));
  }
}

function drawsFor(space: SearchSpace, random: Random): Draws {
  const { lacksRoles, timeouts } = space;
  const nodes = (): NodeReference[] =>
    lacksRoles ? space.nodes.map((node) => SERVICE_PREFIX + node) : rolesOf(space.nodes.length);
  let serial = 0;
  return {
    space,
    random,
    nodes,
    node: () => (!lacksRoles && random.chance(0.5) ? 'leader' : random.pick(nodes())),
    delayMs: () => Math.round(random.logUniform(timeouts.heartbeatMs, 2.5 * timeouts.electionMs)),
    durationMs: () => random.integer(timeouts.electionMs, 4 * timeouts.electionMs),
    serial: () => ++serial,
  };
}
