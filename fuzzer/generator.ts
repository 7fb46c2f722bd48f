import type { Timeouts } from '../model/cluster.ts';
import { MAX_UINT64 } from '../model/message.ts';
import type { MessageClass } from '../model/message.ts';
import { rolesOf, SERVICE_PREFIX } from '../model/sequence/node-reference.ts';
import { REQUEST_POINTS } from '../model/sequence/request.ts';
import {
  isStronger,
  MESSAGE_FAULTS,
  misfit,
  modelOf,
  obstacle,
  TRIGGER_POINTS,
} from '../model/sequence/sequence.ts';
import type { NodeReference } from '../model/sequence/node-reference.ts';
import type {
  Fault,
  FaultKind,
  FaultModel,
  HoldFault,
  Release,
  Sequence,
  Step,
  Transport,
  Trigger,
} from '../model/sequence/sequence.ts';
import { isWellFormed } from '../sequences/well-formed.ts';
import type { Random } from '../model/random.ts';
import { drawSystemFault } from './system-faults.ts';
import type { Draws } from './system-faults.ts';

/** All that the fuzzer knows of a cluster, and what it may do to it. */
export interface SearchSpace {
  readonly nodes: readonly string[];
  /** Set where messages cannot be read, so that neither their class nor anyone's role is known. */
  readonly isBlind: boolean;
  /** Set where the clients' requests go through the proxy too. */
  readonly seesRequests?: boolean;
  readonly timeouts: Timeouts;
  readonly transport: Transport;
  readonly strongestModel: FaultModel;
  readonly faults: readonly FaultKind[];
}

export const MOST_STEPS = 12;
export const MOST_FAULTS_IN_A_STEP = 3;
const MOST_FIRST_STEPS = 6;

/** The steady traffic of a working cluster. A step that waited for anything rarer would block all the steps behind it. */
const FROM_LEADER: readonly MessageClass[] = ['append', 'heartbeat'];
const TO_LEADER: readonly MessageClass[] = ['append-reply', 'heartbeat-reply'];

/** Where 64-bit arithmetic goes wrong: the two values at each end of the range, and each side of the sign bit. */
const BOUNDARIES = [0n, 1n, 2n ** 63n - 1n, 2n ** 63n, MAX_UINT64 - 1n, MAX_UINT64];
const LARGEST_SMALL_STEP = 5;
const MOST_OVERTAKERS = 4;
const MOST_RELEASED_EARLY = 8;

/** What is worth holding apart from the rest. A hold blocks no step, so it can wait for the rare ones too. */
const HELD_CLASSES: readonly MessageClass[] = [
  ...FROM_LEADER,
  ...TO_LEADER,
  'vote',
  'vote-reply',
  'read-index',
  'read-index-reply',
  'proposal',
];

/** Draws the parts of fault sequences. It names nodes by role alone, since another node may lead the next round. */
export class Generator implements Draws {
  #holds = 0;

  constructor(
    readonly space: SearchSpace,
    readonly random: Random,
  ) {}

  sequence(): Sequence {
    const steps = Array.from({ length: this.random.integer(1, MOST_FIRST_STEPS) }, () => this.step());
    return this.withReleases(
      steps,
      steps.flatMap(({ inject }) => inject),
    );
  }

  /** The sequence with a release, somewhere later, for each hold among these faults of its own. */
  withReleases(sequence: Sequence, faults: readonly Fault[]): Sequence {
    const { random } = this;
    const holds = faults.filter((fault) => fault.kind === 'hold');
    return holds.reduce((steps, fault, done) => {
      const start = steps.findIndex(({ inject }) => inject.includes(fault));
      const end = random.integer(start + 1, steps.length);
      const released = steps.toSpliced(end, 0, this.#afterDelay({ kind: 'release', hold: fault.name }));
      if (released.length + holds.length - done > MOST_STEPS || random.chance(0.5)) return released;
      return released.toSpliced(
        random.integer(start + 1, end),
        0,
        this.#afterDelay(this.#partialRelease(fault.name, fault.match?.message === undefined)),
      );
    }, sequence);
  }

  /** Whether a sequence is short enough, and can be written to a file. */
  accepts(sequence: Sequence): boolean {
    return sequence.length <= MOST_STEPS && isWellFormed(sequence, this.space.nodes);
  }

  step(): Step {
    const when = this.trigger();
    return { when, times: this.times(), inject: [this.fault(when)] };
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

  fault(when: Trigger, kind: FaultKind = this.#kind(when)): Fault {
    const { random } = this;
    switch (kind) {
      case 'drop':
        return { kind };
      case 'delay':
        return { kind, ms: this.delayMs() };
      case 'duplicate':
        return { kind, ms: random.chance(0.5) ? 0 : this.delayMs() };
      case 'reorder':
        return { kind, behind: random.integer(1, MOST_OVERTAKERS), forMs: this.space.timeouts.electionMs };
      case 'hold':
        return this.#hold(when, `h${++this.#holds}`);
      case 'release':
        return this.#partialRelease(undefined, false);
      case 'reset':
        return when.kind === 'message' && random.chance(0.5) ? { kind } : { kind, node: this.node() };
      case 'read':
      case 'write':
      case 'cas':
        return { kind, node: this.node(), key: 'x', wait: random.chance(0.5) };
      case 'reject':
        return { kind, value: random.chance(0.5) };
      case 'term':
      case 'index':
      case 'commit':
        if (random.chance(0.5)) return { kind, change: 'set', amount: String(random.pick(BOUNDARIES)) };
        return {
          kind,
          change: 'add',
          amount: String(random.pick([-1, 1]) * random.integer(1, LARGEST_SMALL_STEP)),
        };
      default:
        return drawSystemFault(kind, this);
    }
  }

  /** The fault with its settings drawn anew. A hold and its releases stay a pair. */
  vary(fault: Fault, when: Trigger): Fault {
    if (fault.kind === 'hold') return this.#hold(when, fault.name);
    if (fault.kind === 'release') return this.#partialRelease(fault.hold, fault.through !== undefined);
    return this.fault(when, fault.kind);
  }

  allows(kind: FaultKind, when: Trigger): boolean {
    if (this.space.isBlind && kind === 'term') return false;
    return misfit(kind, when) === undefined && this.#permits({ kind }, when);
  }

  /** Whether any fault at all is allowed. */
  get isUsable(): boolean {
    return this.triggers().some((when) => this.kindsAt(when).length > 0);
  }

  node(): NodeReference {
    const { nodes, isBlind } = this.space;
    if (isBlind) return SERVICE_PREFIX + this.random.pick(nodes);
    return this.random.chance(0.5) ? 'leader' : this.random.pick(rolesOf(nodes.length));
  }

  nodes(): NodeReference[] {
    const { nodes, isBlind } = this.space;
    return isBlind ? nodes.map((node) => SERVICE_PREFIX + node) : rolesOf(nodes.length);
  }

  #permits(fault: { kind: FaultKind; overtake?: boolean }, when: Trigger): boolean {
    const { transport, strongestModel } = this.space;
    return (
      obstacle(fault, when, transport) === undefined &&
      !isStronger(modelOf(fault, when, transport), strongestModel)
    );
  }

  /** All that a node sends or receives; or else one class of message, on every link or on one follower's. */
  #hold(when: Trigger, name?: string): HoldFault {
    const { random } = this;
    const node = this.node();
    if (this.space.isBlind || random.chance(0.5)) {
      return { kind: 'hold', name, match: random.chance(0.5) ? { from: node } : { to: node } };
    }
    const message = random.pick(HELD_CLASSES);
    const end = FROM_LEADER.includes(message) || message === 'read-index-reply' ? 'to' : 'from';
    const match = node === 'leader' ? { message } : { message, [end]: node };
    const hold = { kind: 'hold', name, match } as const;
    const overtaken = { ...hold, overtake: true };
    return this.#permits(overtaken, when) && random.chance(0.5) ? overtaken : hold;
  }

  /** A hold of one class would let everything through while it waited for another. */
  #partialRelease(hold: string | undefined, mayNameClass: boolean): Release {
    const { random } = this;
    if (this.space.isBlind || !mayNameClass || random.chance(0.5)) {
      return { kind: 'release', hold, count: random.integer(1, MOST_RELEASED_EARLY) };
    }
    return { kind: 'release', hold, through: random.pick(HELD_CLASSES) };
  }

  /** A release cannot wait for a message, since its hold may have silenced the sender. */
  #afterDelay(release: Release): Step {
    return { when: { kind: 'after', ms: this.delayMs() }, times: 1, inject: [release] };
  }

  triggers(): Trigger[] {
    const { seesRequests, isBlind } = this.space;
    const nodes = isBlind ? [undefined] : [undefined, 'leader'];
    const onRequests = REQUEST_POINTS.flatMap((at) =>
      nodes.map((node): Trigger => ({ kind: 'request', at, node })),
    );
    return [...this.#messageTriggers(), ...(seesRequests ? onRequests : [])];
  }

  #messageTriggers(): Trigger[] {
    // A node that was never seen to lead counts as a follower.
    if (this.space.isBlind) {
      return TRIGGER_POINTS.filter((at) => at.includes('follower')).map((at) => ({ kind: 'message', at }));
    }
    return TRIGGER_POINTS.flatMap((at) => {
      const classes = /leader-send|follower-receive/.test(at) ? FROM_LEADER : TO_LEADER;
      return classes.map((message): Trigger => ({ kind: 'message', at, message }));
    });
  }

  /** A message fault is drawn twice as often as a system fault, which costs the round seconds. */
  #kind(when: Trigger): FaultKind {
    const kinds = this.kindsAt(when);
    return this.random.pick([...kinds, ...kinds.filter((kind) => MESSAGE_FAULTS.includes(kind))]);
  }

  kindsAt(when: Trigger): FaultKind[] {
    return this.space.faults.filter((kind) => this.allows(kind, when));
  }

  delayMs(): number {
    const { heartbeatMs, electionMs } = this.space.timeouts;
    return Math.round(this.random.logUniform(heartbeatMs, 2.5 * electionMs));
  }

  spellMs(): number {
    const { electionMs } = this.space.timeouts;
    return this.random.integer(electionMs, 4 * electionMs);
  }
}
