import { setTimeout as sleep } from 'node:timers/promises';
import { hasSucceeded } from '../../model/records/history.ts';
import type { Completion, HistoryEvent, Operation } from '../../model/records/history.ts';
import type { Client } from '../../targets/clients/client.ts';
import type { Workload } from '../../workloads/workload.ts';
import { perform } from './perform.ts';

/** Shared out among the workloads, of which each has at least one. */
const PROCESSES_PER_MEMBER = 2;

/** Each process starts at most one operation in this time, so that the load does not starve the cluster of CPU. */
const PACE_MS = 15;

/** Where a process works, and for which workload. */
interface Seat {
  readonly node: string;
  readonly client: Client;
  readonly workload: Workload;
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
    private readonly workloads: readonly Workload[],
    private readonly record: (event: HistoryEvent) => void,
  ) {
    const sources = workloads.flatMap((workload) => {
      const length = Math.ceil(PROCESSES_PER_MEMBER / workloads.length);
      const nexts = Array.from({ length }, () => () => workload.next());
      if (workload.nextLong) nexts.push(workload.nextLong.bind(workload));
      return nexts.map((next) => ({ workload, next }));
    });
    this.#processes = [...clients].flatMap(([node, client]) =>
      sources.map(({ workload, next }) => this.#run({ node, client, workload }, next)),
    );
  }

  /** Takes the workload's last look at the healed cluster, and closes. */
  async finish(): Promise<void> {
    this.isPaused = true;
    const looks = [...this.clients].flatMap(([node, client]) =>
      this.workloads.map(async (workload) => {
        const operation = client.isConnected() ? workload.last?.() : undefined;
        if (operation) await this.#perform(this.#nextProcess++, { node, client, workload }, operation);
      }),
    );
    await Promise.all(looks);
    await this.close();
  }

  /** Gives up on the open operations, whose outcome stays unknown. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const client of this.clients.values()) client.close();
    await Promise.all(this.#processes);
  }

  async #run(seat: Seat, next: () => Operation): Promise<void> {
    let process = this.#nextProcess++;
    while (!this.isClosed) {
      const paced = sleep(PACE_MS);
      if (!this.isPaused && seat.client.isConnected()) {
        const { type } = await this.#perform(process, seat, next());
        // As in Jepsen, a process whose operation may still be under way is never heard from again.
        if (type === 'info') process = this.#nextProcess++;
      }
      await paced;
    }
  }

  /** Records one operation from start to end. */
  async #perform(
    process: number,
    { node, client, workload }: Seat,
    operation: Operation,
  ): Promise<Completion> {
    this.record({ process, type: 'invoke', ...operation, node });
    const completion = await perform(operation, client);
    const { type, ...outcome } = completion;
    this.record({ process, type, ...outcome, node });
    if (hasSucceeded(completion)) this.succeeded++;
    tell(workload, completion);
    return completion;
  }
}

function tell(workload: Workload, completion: Completion): void {
  const { type, f, key, value } = completion;
  workload.ended?.(completion);
  if (type !== 'ok') return;
  if (f === 'cas') workload.saw?.(key, value[1]);
  if (f === 'read' || f === 'write' || f === 'append') workload.saw?.(key, value);
}
