import assert from 'node:assert';
import type { ChurnWatch } from '../../checker/recovery/churn.ts';
import { explainBypass } from '../../checker/tested/traffic.ts';
import { isSystemFault } from '../../faults/descriptor.ts';
import { descriptorOf } from '../../faults/index.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { RecoveryReport } from '../../model/records/observations.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import { faultsOf } from '../../targets/target.ts';
import { settleAll, type Driver } from '../clients/driver.ts';
import type { Work } from '../protocol.ts';
import type { Session } from '../session.ts';
import { until } from '../until.ts';
import { recoveryMsAfter } from './deadlines.ts';
import { awaitEndOfSequence } from './end-of-sequence.ts';
import { awaitQuiet, withinRoster, withLag } from './settling.ts';

/** What the faults did, which decides what is asked of the healed cluster. */
interface Disturbance {
  readonly churn: ChurnWatch;
  outageMs: number;
  readonly workAtLastFault: readonly number[];
}

/** The phases of a round, as they happen beside the cluster. The command calls each once, in this order. */
export class Phases {
  #drivers: readonly Driver[] = [];
  #disturbance: Disturbance | undefined;

  constructor(readonly session: Session) {}

  async awaitReady(work: Work): Promise<void> {
    const { plan, proxy, deadlines, signal } = this.session;
    this.#drivers = this.session.openDrivers(work);
    for (const driver of this.#drivers) await driver.awaitReady();
    // A quorum can serve before the last member has joined it.
    const unseen = (): string[] =>
      plan.members.map(({ node }) => node).filter((node) => !proxy.hasSeen(node));
    if (!(await until(() => unseen().length === 0, deadlines.joinMs, signal))) {
      throw new EnvironmentError(explainBypass(unseen()));
    }
  }

  async disturb(sequence: Sequence, isTrial: boolean): Promise<void> {
    const { target, proxy, stepClients, operators, signal } = this.session;
    const drivers = this.#drivers;
    assert(drivers.length > 0, 'the cluster was never ready');
    const faults = sequence.flatMap(({ inject }) =>
      inject.map(({ kind }) => descriptorOf(kind, faultsOf(target))),
    );
    if (faults.some(({ family }) => family === 'client')) await stepClients.prepare();
    if (faults.some(({ family }) => family === 'operator')) await operators.prepare();
    for (const driver of drivers) await driver.start();
    await proxy.injections.watchFiles(sequence);
    signal.throwIfAborted();
    const churn = this.session.watchChurn();

    const beganMs = performance.now();
    proxy.inject(sequence);
    const lastFault = await awaitEndOfSequence(this.session, drivers, isTrial);
    proxy.injections.stop();
    for (const driver of drivers) driver.pause();
    // A node or link may stay down until healing, which a message fault cannot bring about.
    const endedMs = faults.some(isSystemFault) ? performance.now() : lastFault.ms;
    this.#disturbance = { churn, outageMs: endedMs - beganMs, workAtLastFault: lastFault.workDone };
  }

  async heal(): Promise<void> {
    const beganMs = performance.now();
    await this.session.proxy.injections.heal();
    assert(this.#disturbance, 'the cluster was never disturbed');
    // Starting a member again takes time, and its peers go on backing off meanwhile.
    this.#disturbance.outageMs += performance.now() - beganMs;
  }

  settle(): Promise<RecoveryReport> {
    const { plan, target, proxy, membership, sender, signal } = this.session;
    assert(this.#disturbance, 'the cluster was never disturbed');
    const { churn, outageMs, workAtLastFault } = this.#disturbance;
    const limitMs = recoveryMsAfter(outageMs, plan.timeouts, target) + proxy.network.backOffMs;
    return withLag(plan.timeouts, async () => {
      await membership.settle(limitMs);
      const settled = await settleAll(this.#drivers, workAtLastFault, limitMs);
      // A removal that was held up may have been committed meanwhile.
      if (settled.committed) await membership.settle(limitMs);
      const recovery = withinRoster(
        settled,
        proxy.roles.roster,
        plan.members.map(({ node }) => node),
      );
      return awaitQuiet(recovery, () => churn.ongoing(sender.catchUp()), limitMs, signal);
    });
  }
}
