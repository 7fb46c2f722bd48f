import assert from 'node:assert';
import { ChurnWatch } from '../../checker/recovery/churn.ts';
import { explainBypass } from '../../checker/tested/traffic.ts';
import { isSystemFault } from '../../faults/descriptor.ts';
import { descriptorOf } from '../../faults/index.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { RecoveryReport } from '../../model/records/observations.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import type { Proxy } from '../../proxy/proxy.ts';
import { faultsOf } from '../../targets/faults.ts';
import type { Target } from '../../targets/target.ts';
import type { Driver } from '../clients/driver.ts';
import type { StepClients } from '../clients/step-clients.ts';
import type { SessionPlan, Work } from '../protocol.ts';
import type { TraceSender } from '../trace-sender.ts';
import { until } from '../until.ts';
import { recoveryMsAfter } from './deadlines.ts';
import type { Deadlines } from './deadlines.ts';
import { awaitEndOfSequence } from './end-of-sequence.ts';
import { withLag } from './lag-meter.ts';
import { awaitQuiet } from './quiet.ts';

export interface PhaseParts {
  readonly plan: SessionPlan;
  readonly target: Target;
  readonly proxy: Proxy;
  readonly sender: TraceSender;
  readonly stepClients: StepClients;
  readonly driverFor: (work: Work) => Driver;
  readonly deadlines: Deadlines;
  /** Aborts when the session closes. */
  readonly signal: AbortSignal;
}

/** What the faults did, which decides what is asked of the healed cluster. */
interface Disturbance {
  readonly outageMs: number;
  readonly workAtLastFault: number;
}

/** The phases of a round, as they happen beside the cluster. The command calls each once, in this order. */
export class Phases {
  #driver: Driver | undefined;
  #churn: ChurnWatch | undefined;
  #disturbance: Disturbance | undefined;

  constructor(private readonly parts: PhaseParts) {}

  async awaitReady(work: Work): Promise<void> {
    const { plan, proxy, driverFor, deadlines, signal } = this.parts;
    this.#driver = driverFor(work);
    await this.#driver.awaitReady();
    // A quorum can serve before the last member has joined it.
    const unseen = (): string[] =>
      plan.members.map(({ node }) => node).filter((node) => !proxy.hasSeen(node));
    if (!(await until(() => unseen().length === 0, deadlines.joinMs, signal))) {
      throw new EnvironmentError(explainBypass(unseen()));
    }
  }

  async disturb(sequence: Sequence, isTrial: boolean): Promise<void> {
    const { target, proxy, sender, stepClients, deadlines, signal } = this.parts;
    const driver = this.#driver;
    assert(driver, 'the cluster was never ready');
    const faults = sequence.flatMap(({ inject }) =>
      inject.map(({ kind }) => descriptorOf(kind, faultsOf(target))),
    );
    if (faults.some(({ family }) => family === 'client')) await stepClients.prepare();
    await driver.start();
    signal.throwIfAborted();
    // The first election is no churn, so its records are sent before the watch begins.
    sender.catchUp();
    this.#churn = new ChurnWatch(proxy.protocol.churnIn, deadlines.calmMs);

    const beganMs = performance.now();
    proxy.inject(sequence);
    const lastFault = await awaitEndOfSequence({ proxy, driver, deadlines, signal }, isTrial);
    proxy.injections.stop();
    driver.pause();
    // A node or link may stay down until healing, which a message fault cannot bring about.
    const endedMs = faults.some(isSystemFault) ? performance.now() : lastFault.ms;
    this.#disturbance = { outageMs: endedMs - beganMs, workAtLastFault: lastFault.workDone };
  }

  async heal(): Promise<void> {
    const beganMs = performance.now();
    await this.parts.proxy.injections.heal();
    const disturbance = this.#disturbance;
    assert(disturbance, 'the cluster was never disturbed');
    // Starting a member again takes time, and its peers go on backing off meanwhile.
    this.#disturbance = { ...disturbance, outageMs: disturbance.outageMs + performance.now() - beganMs };
  }

  settle(): Promise<RecoveryReport> {
    const { plan, target, proxy, sender, signal } = this.parts;
    const [driver, churn, disturbance] = [this.#driver, this.#churn, this.#disturbance];
    assert(driver && churn && disturbance, 'the cluster was never disturbed');
    const limitMs = recoveryMsAfter(disturbance.outageMs, plan.timeouts, target) + proxy.backOffMs;
    return withLag(plan.timeouts, async () => {
      const recovery = await driver.settle(disturbance.workAtLastFault, limitMs);
      return awaitQuiet(recovery, { ongoing: () => churn.ongoing(sender.catchUp()), limitMs, signal });
    });
  }

  onRecord(record: TraceRecord): void {
    this.#churn?.add(record);
  }

  async close(): Promise<void> {
    await this.#driver?.close();
  }
}
