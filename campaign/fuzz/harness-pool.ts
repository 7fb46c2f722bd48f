import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { least } from 'd3-array';
import { aborted, forward } from '../../model/abort.ts';
import { Harness } from '../round/harness.ts';

/**
 * An agent's code takes some seconds of processor time to be compiled, and most of its work is waking up, so several
 * clusters are far cheaper in one agent than in one each. Agents take a third of a busy machine, and each has
 * one thread, so one can serve what two cores can run.
 */
const CORES_AN_AGENT = 2;

/** Each takes subnets of its own from one sandbox. */
const MOST_CLUSTERS_AN_AGENT = 16;

/** The harnesses that one agent serves. */
interface Group {
  readonly first: Promise<Harness>;
  /** Of the others, each until it has been removed. */
  readonly lifetimes: Promise<void>[];
}

/** Harnesses like a given one. They are added one by one, and all removed at the end. */
export class HarnessPool {
  readonly all: Harness[] = [];
  /** The one that was used last is last. */
  readonly idle: Harness[] = [];
  /** Counts those that are still being set up, and those that could not be. */
  asked = 1;
  readonly #failure = new AbortController();
  readonly #closing = new AbortController();
  readonly #groups: Group[];
  /** Of the first harness of each later group. */
  readonly #lifetimes: Promise<void>[] = [];
  readonly #groupSize: number;

  constructor(
    private readonly first: Harness,
    mayShareAgents: boolean,
  ) {
    this.#groups = [{ first: Promise.resolve(first), lifetimes: [] }];
    this.#groupSize = mayShareAgents && first.testbed.prepareBeside ? MOST_CLUSTERS_AN_AGENT : 1;
    this.#admit(first);
    // Each harness, and each round, listens to these.
    setMaxListeners(0, first.options.signal, this.#closing.signal);
  }

  /** Aborted, with the cause, once any of them has failed for good. */
  get failure(): AbortSignal {
    return this.#failure.signal;
  }

  /** Resolves once one more is idle. */
  async add(): Promise<void> {
    this.asked++;
    const group = least(this.#groups, ({ lifetimes }) => lifetimes.length);
    const hasRoom = group && group.lifetimes.length + 1 < this.#groupSize;
    if (hasRoom && this.#groups.length >= availableParallelism() / CORES_AN_AGENT) {
      return void (await this.#open(group.lifetimes, [], group.first));
    }
    const lifetimes: Promise<void>[] = [];
    const first = this.#open(this.#lifetimes, lifetimes);
    this.#groups.push({ first, lifetimes });
    await first;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#lifetimes, ...this.#groups.flatMap(({ lifetimes }) => lifetimes)]);
  }

  /** Its lifetime is added to `lifetimes`, and outlasts all that come to be in `dependants`. */
  #open(
    lifetimes: Promise<void>[],
    dependants: readonly Promise<void>[],
    neighbour?: Promise<Harness>,
  ): Promise<Harness> {
    const { options } = this.first;
    // The first has said what runs.
    const level = options.logger.isLevelEnabled('warn') ? 'warn' : 'silent';
    const quiet = { ...options, logger: options.logger.child({}, { level }) };
    return new Promise((resolve, reject) => {
      const keep = async (harness: Harness): Promise<void> => {
        this.#admit(harness);
        resolve(harness);
        await aborted(this.#closing.signal);
        await Promise.all(dependants);
      };
      const live = async (): Promise<void> => Harness.with(quiet, keep, await neighbour);
      lifetimes.push(live().catch(reject));
    });
  }

  #admit(harness: Harness): void {
    forward(harness.failure, this.#failure);
    this.all.push(harness);
    this.idle.push(harness);
  }
}
