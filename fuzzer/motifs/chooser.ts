import { sum } from 'd3-array';
import { getOrInsert } from '../../model/maps.ts';
import type { Random } from '../../model/random.ts';
import type { Flow } from '../coverage/traffic.ts';
import type { Generator, SearchSpace } from '../generator.ts';
import type { Habits } from './habits.ts';

/** `short` is under an election timeout, and `timeout` is enough for an election. `long` is some seconds. */
export type Scale = 'short' | 'timeout' | 'long';

/** Retries, leases and keep-alives have timers of their own, which people set in seconds. */
export const SECONDS = [2000, 8000] as const;

/** A long wait costs as much as an episode, so it is this much likelier where a workload has such timers. */
const LONG_WITH_TIMERS = 12;

/** An episode likes each option up to this many times more, or less, than its weight says. */
const MOST_LEANING = 2.5;

/** An episode all but leaves out this share of what is optional, and takes the rest this much more often. */
const SWARM = { leftOut: 0.55, rarely: 0.01, often: 2 };

/** A flow of one class, or of all messages where they cannot be read. */
export type SteadyFlow = Omit<Flow, 'message'> & Partial<Flow>;

/** What is known of the cluster beyond its search space, and of the round. */
export interface Knowledge {
  readonly traffic: readonly SteadyFlow[];
  readonly hasClients: boolean;
  /** Whether the round's workload tests something that runs out after seconds. */
  readonly hasTimers: boolean;
  /** Whether the round runs on the file layer. That slows all its episodes, so they make the most of it. */
  readonly hasFileLayer: boolean;
  /** A forged message or damaged data would excuse whatever another episode finds, and so gets a round to itself. */
  readonly isFair: boolean;
  /** Whether no episode follows, so that this one may do what healing does not undo. */
  readonly isLast: boolean;
  readonly habits: Habits;
}

/**
 * Makes the choices of one episode. Each episode leans to a few options of its own, because many defects need the
 * same thing done twice, and some need that another is never done.
 */
export class Chooser {
  readonly space: SearchSpace;
  readonly random: Random;
  readonly #leanings = new Map<string, number>();

  constructor(
    readonly generator: Generator,
    readonly known: Knowledge,
  ) {
    this.space = generator.space;
    this.random = generator.random;
  }

  /** A key of `weights`. At least one weight must be above 0. */
  pick<Option extends string>(name: string, weights: Readonly<Partial<Record<Option, number>>>): Option {
    const options = (Object.entries(weights) as [Option, number][])
      .filter(([, weight]) => weight > 0)
      .map(([option, weight]) => [option, weight * this.#leaningTo(`${name} ${option}`)] as const);
    let left = this.random.fraction() * sum(options, ([, weight]) => weight);
    const [option] = options.find(([, weight]) => (left -= weight) < 0) ?? this.random.pick(options);
    return option;
  }

  /** The weight of something optional. Without most of those, the rest of an episode is plain enough to take effect. */
  optional(name: string, weight: number): number {
    const draw = (): number => (this.random.chance(SWARM.leftOut) ? SWARM.rarely : SWARM.often);
    return weight * getOrInsert(this.#leanings, name, draw);
  }

  /** Picks a key of the table, and gives its value. */
  choose<Value>(name: string, table: Readonly<Record<string, Value>>): Value {
    return table[this.pick(name, Object.fromEntries(Object.keys(table).map((key) => [key, 1])))] as Value;
  }

  /** The weight of something that needs the file layer. */
  onFiles(weight: number): number {
    return this.known.hasFileLayer ? weight : 0;
  }

  ms(weights: Partial<Record<Scale, number>>): number {
    const { heartbeatMs, electionMs } = this.space.timeouts;
    const long = (weights.long ?? 0) * (this.known.hasTimers ? LONG_WITH_TIMERS : 1);
    const [least, most] = {
      short: [Math.min(heartbeatMs, electionMs) / 2, electionMs] as const,
      timeout: [electionMs, 3 * electionMs] as const,
      long: SECONDS,
    }[this.pick('time', { ...weights, long })];
    return Math.round(this.random.logUniform(least, most));
  }

  /** The weights of those kinds that the campaign may draw. */
  drawable(weights: Readonly<Record<string, number>>): Record<string, number> {
    return Object.fromEntries(Object.entries(weights).filter(([kind]) => this.generator.mayDraw(kind)));
  }

  #leaningTo(option: string): number {
    return getOrInsert(this.#leanings, option, () => this.random.logUniform(1 / MOST_LEANING, MOST_LEANING));
  }
}
