import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasSucceeded } from '../../model/records/history.ts';
import type { HistoryEvent, Operation } from '../../model/records/history.ts';
import type { Roster } from '../../protocols/roster.ts';
import type { Client } from '../../targets/clients/client.ts';
import type { OperationGenerator } from '../../workloads/workload.ts';
import { Lanes, type Lane } from './lanes.ts';
import { BEAT_MS, Pace, type Activity } from './pace.ts';
import { perform, type PerformParts } from './perform.ts';

/**
 * For each member: the operations that start in one beat, and the reads and the writes that may be open. Divided among
 * the workloads of a mix, each of which gets at least one.
 */
const OPERATIONS_PER_MEMBER = 2;

/** For each member of the cluster, so that the share of requests that go to resting ones does not grow with it. */
const REST_MS = 2 * BEAT_MS;

/** A client process in the history, and the member that it talks to. */
type Caller = Pick<Lane, 'node' | 'process'>;

export interface LoadParts extends PerformParts {
  readonly roster: Roster;
  readonly record: (event: HistoryEvent) => void;
  /** Given for a focused load, which skips beats while nothing happens. */
  readonly activity?: () => Activity;
}

/** One workload's part in the load. */
interface Share {
  readonly generator: OperationGenerator;
  readonly lanes: Lanes;
  /** An operation that finds no lane waits for one, since a generator counts on all that it gave out being tried. */
  waiting?: Operation;
}

/** Concurrent client processes on every member, each with one operation open at a time. */
export class Load {
  succeeded = 0;
  /** While set, no operation starts, but the open ones may still complete. */
  isPaused = false;
  isClosed = false;
  #nextProcess = 0;
  readonly #loops: Promise<void>[];
  readonly #open = new Set<Promise<void>>();

  constructor(
    private readonly clients: ReadonlyMap<string, Client>,
    private readonly generators: readonly OperationGenerator[],
    private readonly parts: LoadParts,
  ) {
    const long = generators.flatMap((generator) =>
      [...clients.keys()].map((node) => this.#runLong(generator, { node })),
    );
    this.#loops = [this.#run(), ...long];
  }

  /** Makes the workloads' final reads of the healed cluster, and closes. */
  async finish(): Promise<void> {
    this.isPaused = true;
    const reads = this.#connected().flatMap((node) =>
      this.generators.map(async (generator) => {
        const operation = generator.last?.();
        const completion = operation && (await this.#perform({ node }, operation));
        if (completion) generator.ended?.(completion);
      }),
    );
    await Promise.all(reads);
    await this.close();
  }

  /** Gives up on the open operations, whose outcome stays unknown. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const client of this.clients.values()) client.close();
    await Promise.all([...this.#loops, ...this.#open]);
  }

  async #run(): Promise<void> {
    const { clients, generators, parts } = this;
    const width = Math.ceil(OPERATIONS_PER_MEMBER / generators.length);
    const shares = generators.map((generator): Share => ({
      generator,
      lanes: new Lanes([...clients.keys()], width, clients.size * REST_MS),
    }));
    const pace = new Pace();
    let served = 0;
    while (!this.isClosed) {
      const nodes = this.isPaused ? [] : this.#connected();
      const activity = parts.activity?.();
      // A member that has just come back is the likeliest to answer wrongly.
      const isDue =
        !activity || pace.isDue(nodes.length > served ? { ...activity, needsTraffic: true } : activity);
      served = nodes.length;
      for (const share of shares) {
        if (isDue || share.generator.isUrgent?.()) this.#beat(share, nodes, width * nodes.length);
      }
      await sleep(BEAT_MS);
    }
  }

  #beat(share: Share, nodes: readonly string[], count: number): void {
    for (let started = 0; started < count; started++) {
      share.waiting ??= share.generator.next();
      if (!this.#start(share.waiting, share, nodes)) return;
      share.waiting = undefined;
    }
  }

  /** Says whether one of `nodes` could be asked. One redirect is followed, as an operation of its own. */
  #start(operation: Operation, share: Share, nodes: readonly string[], mayFollow = true): boolean {
    const { generator, lanes } = share;
    const { f } = operation;
    const isRead = this.parts.workloads.operations.get(f)?.access === 'read';
    const lane = lanes.take({ f, isRead }, nodes, performance.now());
    if (!lane) return false;
    const open = this.#perform(lane, operation).then(({ redirectedTo, ...completion }) => {
      lanes.release(lane, f, hasSucceeded(completion), performance.now());
      const follows = redirectedTo !== undefined && mayFollow && !this.isPaused && !this.isClosed;
      if (!(follows && this.#start(operation, share, [redirectedTo], false))) {
        generator.ended?.(completion);
      }
      this.#open.delete(open);
    });
    this.#open.add(open);
    return true;
  }

  /** Operations that stay open for long have a process of their own on each member. */
  async #runLong(generator: OperationGenerator, caller: Caller): Promise<void> {
    while (generator.nextLong && !this.isClosed) {
      const paced = sleep(BEAT_MS);
      if (!this.isPaused && this.#serves(caller.node)) {
        const completion = await this.#perform(caller, generator.nextLong());
        generator.ended?.(completion);
      }
      await paced;
    }
  }

  #connected(): string[] {
    return [...this.clients.keys()].filter((node) => this.#serves(node));
  }

  #serves(node: string): boolean {
    return this.parts.roster.votes(node) && this.clients.get(node)?.isConnected() === true;
  }

  /** Records one operation from start to end. */
  async #perform(caller: Caller, operation: Operation): ReturnType<typeof perform> {
    const { node } = caller;
    const client = this.clients.get(node);
    assert(client, `${node} has no client`);
    const process = (caller.process ??= this.#nextProcess++);
    this.parts.record({ process, type: 'invoke', ...operation, node });
    const { redirectedTo, type, ...outcome } = await perform(operation, client, this.parts);
    this.parts.record({ process, type, ...outcome, node });
    // As in Jepsen, a process whose operation may still be under way is never heard from again.
    if (type === 'info') caller.process = undefined;
    if (hasSucceeded({ type, error: outcome.error })) this.succeeded++;
    return { ...outcome, type, redirectedTo };
  }
}
