import assert from 'node:assert';
import type { RecoveryReport } from '../../model/records/observations.ts';
import type { Client } from '../../targets/clients/client.ts';
import type { OperationGenerator } from '../../workloads/workload.ts';
import { until } from '../until.ts';
import type { Deadlines } from '../round/deadlines.ts';
import type { Driver } from './driver.ts';
import { Load, type LoadParts } from './load.ts';
import { Prober } from './prober.ts';

const OPERATIONS_IN_A_UNIT = { steady: 200, focused: 50 };

export interface ClientDriverParts extends LoadParts {
  /** Makes a new client of each member. */
  readonly connect: () => Promise<Map<string, Client>>;
  /** These run at once. Without any, the cluster is only examined. */
  readonly generators?: readonly OperationGenerator[];
  readonly deadlines: Deadlines;
  readonly signal: AbortSignal;
}

/** Drives a round with the target's own clients: one set for the workload, and another to examine the cluster. */
export class ClientDriver implements Driver {
  readonly #clients: Client[] = [];
  #prober: Prober | undefined;
  #load: Load | undefined;

  constructor(private readonly parts: ClientDriverParts) {}

  get workDone(): number {
    return (this.#load?.succeeded ?? 0) / OPERATIONS_IN_A_UNIT[this.parts.activity ? 'focused' : 'steady'];
  }

  async awaitReady(): Promise<void> {
    this.#prober = new Prober(await this.#connect(), this.parts);
    await this.#prober.awaitReady();
  }

  async start(): Promise<void> {
    const { generators, deadlines, signal } = this.parts;
    if (!generators) return;
    this.#load = new Load(await this.#connect(), generators, this.parts);
    await until(() => generators.every((each) => each.isPrepared?.() ?? true), deadlines.stepMs, signal);
  }

  pause(): void {
    if (this.#load) this.#load.isPaused = true;
  }

  settle(workAtLastFault: number, recoveryMs: number): Promise<RecoveryReport> {
    assert(this.#prober, 'the cluster was never ready');
    return this.#prober.settle(recoveryMs, (hasRecovered) =>
      this.#finishLoad(hasRecovered ? workAtLastFault + 1 : 0),
    );
  }

  async close(): Promise<void> {
    await this.#load?.close();
    for (const client of this.#clients) client.close();
  }

  async #finishLoad(workWanted: number): Promise<void> {
    const load = this.#load;
    if (!load || load.isClosed) return;
    load.isPaused = false;
    await until(() => this.workDone >= workWanted, this.parts.deadlines.stepMs, this.parts.signal);
    await load.finish();
  }

  async #connect(): Promise<Map<string, Client>> {
    const clients = await this.parts.connect();
    this.#clients.push(...clients.values());
    if (this.parts.signal.aborted) await this.close();
    this.parts.signal.throwIfAborted();
    return clients;
  }
}
