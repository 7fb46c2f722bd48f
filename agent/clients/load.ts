import { setTimeout as sleep } from 'node:timers/promises';
import { hasSucceeded } from '../../model/records/history.ts';
import type { Completion, HistoryEvent, Operation } from '../../model/records/history.ts';
import type { Client } from '../../targets/clients/client.ts';
import type { OperationGenerator } from '../../workloads/workload.ts';
import { perform, type PerformParts } from './perform.ts';

/** Divided among the workloads of a mix, each of which gets at least one. */
const PROCESSES_PER_MEMBER = 2;

/** Each process starts at most one operation in this time, so that the load does not starve the cluster of CPU. */
const PACE_MS = 15;

/** The member that a process talks to, and the generator that it draws from. */
interface Assignment {
  readonly node: string;
  readonly client: Client;
  readonly generator: OperationGenerator;
}

export interface LoadParts extends PerformParts {
  readonly record: (event: HistoryEvent) => void;
}

/** Concurrent client processes on every member, each with one operation open at a time. */
export class Load {
  succeeded = 0;
  /** While set, no operation starts, but the open ones may still complete. */
  isPaused = false;
  isClosed = false;
  #nextProcess = 0;
  readonly #processes: Promise<void>[];

  constructor(
    private readonly clients: ReadonlyMap<string, Client>,
    private readonly generators: readonly OperationGenerator[],
    private readonly parts: LoadParts,
  ) {
    const sources = generators.flatMap((generator) => {
      const length = Math.ceil(PROCESSES_PER_MEMBER / generators.length);
      const nexts = Array.from({ length }, () => () => generator.next());
      if (generator.nextLong) nexts.push(generator.nextLong.bind(generator));
      return nexts.map((next) => ({ generator, next }));
    });
    this.#processes = [...clients].flatMap(([node, client]) =>
      sources.map(({ generator, next }) => this.#run({ node, client, generator }, next)),
    );
  }

  /** Makes the workloads' final reads of the healed cluster, and closes. */
  async finish(): Promise<void> {
    this.isPaused = true;
    const reads = [...this.clients].flatMap(([node, client]) =>
      this.generators.map(async (generator) => {
        const operation = client.isConnected() ? generator.last?.() : undefined;
        if (operation) await this.#perform(this.#nextProcess++, { node, client, generator }, operation);
      }),
    );
    await Promise.all(reads);
    await this.close();
  }

  /** Gives up on the open operations, whose outcome stays unknown. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const client of this.clients.values()) client.close();
    await Promise.all(this.#processes);
  }

  async #run(assignment: Assignment, next: () => Operation): Promise<void> {
    let process = this.#nextProcess++;
    while (!this.isClosed) {
      const paced = sleep(PACE_MS);
      if (!this.isPaused && assignment.client.isConnected()) {
        const { type } = await this.#perform(process, assignment, next());
        // As in Jepsen, a process whose operation may still be under way is never heard from again.
        if (type === 'info') process = this.#nextProcess++;
      }
      await paced;
    }
  }

  /** Records one operation from start to end. */
  async #perform(
    process: number,
    { node, client, generator }: Assignment,
    operation: Operation,
  ): Promise<Completion> {
    this.parts.record({ process, type: 'invoke', ...operation, node });
    const completion = await perform(operation, client, this.parts);
    const { type, ...outcome } = completion;
    this.parts.record({ process, type, ...outcome, node });
    if (hasSucceeded(completion)) this.succeeded++;
    generator.ended?.(completion);
    return completion;
  }
}
