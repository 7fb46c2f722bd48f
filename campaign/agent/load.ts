import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../model/errors.ts';
import type { HistoryEvent, Operation } from '../../model/history.ts';
import { Refused } from '../../targets/client.ts';
import type { Client } from '../../targets/client.ts';
import type { Workload } from '../../targets/workloads.ts';

const PROCESSES_PER_MEMBER = 2;

/** Each process starts at most one operation in this time, so that the load does not starve the cluster of CPU. */
const PACE_MS = 15;

type Completion = Operation & Pick<HistoryEvent, 'type' | 'error'>;

/** Concurrent client processes on every member, each with one operation open at a time. */
export class Load {
  /** Operations that have ended, in any way. */
  completed = 0;
  #isStopping = false;
  #nextProcess = 0;
  readonly #processes: Promise<void>[];

  constructor(
    private readonly clients: ReadonlyMap<string, Client>,
    private readonly workload: Workload,
    private readonly record: (event: HistoryEvent) => void,
  ) {
    this.#processes = [...clients].flatMap(([node, client]) =>
      Array.from({ length: PROCESSES_PER_MEMBER }, () => this.#run(node, client)),
    );
  }

  /** No more operations start, but the open ones may still complete. */
  stop(): void {
    this.#isStopping = true;
  }

  /** Gives up on the open operations, whose outcome stays unknown. */
  async close(): Promise<void> {
    this.stop();
    for (const client of this.clients.values()) client.close();
    await Promise.all(this.#processes);
  }

  async #run(node: string, client: Client): Promise<void> {
    let process = this.#nextProcess++;
    while (!this.#isStopping) {
      const paced = sleep(PACE_MS);
      if (client.isConnected()) {
        const operation = this.workload.next();
        this.record({ process, type: 'invoke', ...operation, node });
        const { type, ...outcome } = await this.#perform(operation, client);
        this.record({ process, type, ...outcome, node });
        this.completed++;
        // As in Jepsen, a process whose operation may still be under way is never heard from again.
        if (type === 'info') process = this.#nextProcess++;
      }
      await paced;
    }
  }

  async #perform(operation: Operation, client: Client): Promise<Completion> {
    try {
      const completion = await perform(operation, client);
      const { type, f, key, value } = completion;
      if (type === 'ok') this.workload.saw?.(key, f === 'cas' ? value[1] : value);
      return completion;
    } catch (error) {
      const hadNoEffect = operation.f === 'read' || error instanceof Refused;
      return { ...operation, type: hadNoEffect ? 'fail' : 'info', error: messageOf(error) };
    }
  }
}

async function perform(operation: Operation, client: Client): Promise<Completion> {
  const { key } = operation;
  switch (operation.f) {
    case 'read':
      return { ...operation, type: 'ok', value: await client.read(key, operation.level) };
    case 'write':
      await client.write(key, operation.value);
      return { ...operation, type: 'ok' };
    case 'append':
      if (!client.append) throw new Refused('this client cannot append');
      await client.append(key, operation.value);
      return { ...operation, type: 'ok' };
    case 'cas':
      if (await client.compareAndSwap(key, ...operation.value)) return { ...operation, type: 'ok' };
      return { ...operation, type: 'fail', error: 'mismatch' };
  }
}
