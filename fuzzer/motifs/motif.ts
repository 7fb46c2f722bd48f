/** What a motif is, and what it is written with: a chooser, and short ways to write a step. */
import type { ClientOperation } from '../../faults/kinds/client.ts';
import type { HoldFault } from '../../faults/kinds/hold.ts';
import { MAX_SEED, Random } from '../../model/random.ts';
import type { Fault, MessageTrigger, Step, Trigger, TriggerPoint } from '../../model/sequence/sequence.ts';
import type { Flow } from '../coverage.ts';
import { Generator, type SearchSpace } from '../generator.ts';
import type { FileHabits } from './file-habits.ts';
import type { Scale, Scales } from './scales.ts';

/**
 * A template for a few steps with one purpose, such as replacing the leader. It takes every random choice from its
 * chooser, which records them, so that a mutant can repeat all but one.
 */
export type Motif = (chooser: Chooser) => readonly Step[];

/** A motif's name and the choices that it made. The search tracks those that are strings, and not the numbers. */
export type MotifChoices = { readonly motif: string } & Readonly<Record<string, string | number>>;

/** A flow of one class, or of all messages where they cannot be read. */
export type SteadyFlow = Omit<Flow, 'message'> & Partial<Flow>;

/** What the motifs of one round share. */
export interface MotifContext {
  readonly space: SearchSpace;
  readonly random: Random;
  /** The messages that were seen to flow under the round's workload. */
  readonly traffic: readonly SteadyFlow[];
  readonly hasClients: boolean;
  /** Whether any round has seen a snapshot sent. */
  readonly hasSnapshots: boolean;
  readonly fileHabits: FileHabits;
  readonly scales: Scales;
  /** The holds that no step has ended yet, oldest first. */
  readonly openHolds: string[];
}

const POINTS_OF: Readonly<Record<Flow['from'], readonly TriggerPoint[]>> = {
  leader: ['before-leader-send', 'after-leader-send', 'before-follower-receive', 'after-follower-receive'],
  follower: ['before-follower-send', 'after-follower-send', 'before-leader-receive', 'after-leader-receive'],
};

/** Makes and records the choices of one motif. It repeats each choice in `given` that is still possible. */
export class Chooser {
  readonly #choices: Record<string, string | number> = {};
  /** Draws the minor settings, all from one recorded seed. */
  readonly generator: Generator;

  constructor(
    readonly context: MotifContext,
    private readonly given: MotifChoices,
    private readonly position: number,
  ) {
    const seed = this.#number('details', 0, MAX_SEED, () => context.random.integer(0, MAX_SEED));
    this.generator = new Generator(context.space, new Random(seed));
  }

  get instance(): MotifChoices {
    return { motif: this.given.motif, ...this.#choices };
  }

  pick<Option extends string>(name: string, options: readonly Option[]): Option {
    const option = options.find((each) => each === this.given[name]) ?? this.context.random.pick(options);
    return (this.#choices[name] = option);
  }

  /** Picks a key of the table, and gives its value. */
  choose<Value>(name: string, table: Readonly<Record<string, Value>>): Value {
    return table[this.pick(name, Object.keys(table))] as Value;
  }

  ms(name: string, ...scales: Scale[]): number {
    const [least, most] = this.context.scales[this.pick(name, scales)];
    return this.#number(`${name}Ms`, least, most, () =>
      Math.round(this.context.random.logUniform(least, most)),
    );
  }

  /** A trigger on a message of the steady traffic, at a point before its delivery. */
  message(flows: readonly SteadyFlow[] = this.context.traffic): MessageTrigger {
    const { from, message } = this.choose(
      'on',
      Object.fromEntries(flows.map((flow) => [flow.message ?? flow.from, flow])),
    );
    const at = this.generator.random.pick(POINTS_OF[from].slice(0, -1));
    return { kind: 'message', at, message };
  }

  /** Some point in the cluster's steady traffic, so that a fault on a node can fall between any two messages. */
  anyMoment(): Trigger {
    // An earlier motif may have stopped the traffic, and a cluster of one has none.
    if (this.position > 0 || this.generator.isAlone) return { kind: 'after', ms: 0 };
    const { random } = this.generator;
    const { from, message } = random.pick(this.context.traffic);
    return { kind: 'message', at: random.pick(POINTS_OF[from]), message };
  }

  /** A name for a node or a hold that no other motif of the round uses. */
  name(word: string): string {
    return this.position === 0 ? word : `${word}-${this.position + 1}`;
  }

  /** A hold that stays open until a later motif, or the end of the round's motifs, releases it. */
  hold(word: string, match: HoldFault['match']): HoldFault & { name: string } {
    const name = this.name(word);
    this.context.openHolds.push(name);
    return { kind: 'hold', name, match };
  }

  /** Empty where the cluster has no clients. */
  clientOperation(kind: ClientOperation['kind'], node: string, { wait = false } = {}): ClientOperation[] {
    return this.context.hasClients ? [{ kind, node, key: 'x', wait }] : [];
  }

  #number(name: string, least: number, most: number, draw: () => number): number {
    const given = this.given[name];
    return (this.#choices[name] =
      typeof given === 'number' && given >= least && given <= most ? given : draw());
  }
}

export function at(when: Trigger, ...inject: Fault[]): Step {
  return { when, times: 1, inject };
}

export function after(ms: number, ...inject: Fault[]): Step {
  return at({ kind: 'after', ms }, ...inject);
}

/** `as` keeps the node whose state changed. */
export function on(event: string, as: string, ...inject: Fault[]): Step {
  return at({ kind: 'event', event, as }, ...inject);
}

export function release(hold: string): Fault {
  return { kind: 'release', hold };
}
