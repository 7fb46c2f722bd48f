import { setMaxListeners } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Remote } from '../../agent/link.ts';
import type { AgentApi } from '../../agent/protocol.ts';
import type { Harness } from '../../campaign/round/harness.ts';
import { checkLeaderIsTold, expectedRolesOf } from '../../campaign/roles.ts';
import { vocabularyOf } from '../../campaign/vocabulary.ts';
import { checkLaunches } from '../../runtime/nemeses/relaunch.ts';
import { findBuiltin, needsFileLayer } from '../../faults/index.ts';
import { saveData } from '../../runtime/data/saved-data.ts';
import { removeFolder } from '../../runtime/host/workspace.ts';
import { unlessAborted } from '../../model/abort.ts';
import type { CarriedCluster } from '../../model/records/carried-cluster.ts';
import { EnvironmentError, InputError, messageOf } from '../../model/errors.ts';
import { FIRST_INJECTION, isOpen, type InjectionStatus } from '../../model/sequence/injection.ts';
import { faultsIn, type Sequence, type Trigger } from '../../model/sequence/sequence.ts';
import type { WaitResult } from '../../model/records/status.ts';
import type { LiveStatus } from '../../report/text/live.ts';
import type { Prepared } from '../prepare.ts';
import type { Control, DataCopy } from './control.ts';
import { readInjectionRequest, readWaitRequest } from './requests.ts';

/** Every message is shown to each of them. */
const MOST_OPEN_INJECTIONS = 100;

/** Controls the cluster of this process's own `up`, until `ending` aborts. */
export class LiveControl implements Control {
  /** The injections that can start or stop a member. */
  readonly #onProcesses = new Set<number>();
  #turns: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly harness: Harness,
    private readonly agent: Remote<AgentApi>,
    private readonly prepared: Prepared,
    private readonly ending: AbortSignal,
    private readonly hasFileLayer: boolean,
  ) {
    this.#note(FIRST_INJECTION, prepared.sequence);
    setMaxListeners(0, ending);
  }

  async status(): Promise<LiveStatus> {
    const { options, published: ports } = this.harness;
    const { out, runtime, cluster } = options;
    const status = await this.#ask((agent) => agent.status());
    const compose = this.prepared.origin.composeFiles.map((file) => resolve(file));
    return { out, runtime: runtime.name, system: cluster.target.name, compose, ports, ...status };
  }

  /** Where only the members can tell their leader, gives them the time to. */
  async awaitReportedLeader(): Promise<void> {
    const { cluster } = this.harness.options;
    if (expectedRolesOf(cluster) === 'unknown') await this.#ask((agent) => agent.isLeaderUntold());
  }

  project(): Promise<CarriedCluster> {
    return Promise.resolve(this.prepared.provenance.cluster);
  }

  async inject(request: unknown): Promise<InjectionStatus> {
    const { cluster, logger } = this.harness.options;
    const injection = readInjectionRequest(request, vocabularyOf(cluster));
    const proxiesClients = cluster.members.some(({ proxiedPort }) => proxiedPort !== undefined);
    if (!proxiesClients && injection.sequence.some(({ when }) => when.kind === 'request')) {
      throw new InputError(
        "a step on clients' requests needs a cluster that was started with --proxy-clients",
      );
    }
    if (!this.hasFileLayer && needsFileLayer(injection.sequence)) {
      throw new InputError(
        'power-loss, and a step on files, need a cluster that was started with --file-layer',
      );
    }
    await checkLaunches(injection.sequence, this.harness.options.runtime);
    await this.#checkLeaderIsTold(injection.sequence);
    return this.#inTurn(async () => {
      if ((await this.status()).injections.filter(isOpen).length >= MOST_OPEN_INJECTIONS) {
        throw new InputError(`${MOST_OPEN_INJECTIONS} injections are open already; heal some first`);
      }
      const status = await this.#ask((agent) => agent.addInjection(injection));
      this.#note(status.id, injection.sequence);
      logger.info(`injection ${status.id}: ${status.title}`);
      return status;
    });
  }

  /** It need not wait for a copy, since none is made while healing could start a member. */
  async heal(id?: number): Promise<InjectionStatus[]> {
    if (id !== undefined && !(await this.status()).injections.some((each) => each.id === id)) {
      throw new InputError(`there is no injection ${id}; the status lists them`);
    }
    const healed = await this.#ask((agent) => agent.healInjections({ id }));
    for (const each of healed) this.harness.options.logger.info(`injection ${each.id} is healed`);
    return healed;
  }

  async wait(request: unknown): Promise<WaitResult | undefined> {
    const { for: condition, timeout } = readWaitRequest(request, vocabularyOf(this.harness.options.cluster));
    const found = this.#ask((agent) => agent.waitFor(condition, timeout));
    const when: Trigger =
      condition.kind === 'event' ? condition : { ...condition, at: 'before-follower-send' };
    // The wait begins first, as it may be for the very election that the check waits for.
    return Promise.race([found, this.#checkLeaderIsTold([{ when, times: 1, inject: [] }]).then(() => found)]);
  }

  /** The cut is consistent only if no member runs during it, so nothing may be about to start one. */
  copy(): Promise<DataCopy> {
    return this.#inTurn(async () => {
      const { members, injections } = await this.status();
      const open = injections.find((each) => isOpen(each) && this.#onProcesses.has(each.id));
      if (open) {
        throw new InputError(
          `injection ${open.id} (${open.title}) stops or starts members; heal it before the data is copied`,
        );
      }
      const absent = members.find(({ process, silentMs }) => process !== 'running' || silentMs === undefined);
      if (absent) {
        throw new InputError(`the data cannot be copied while ${absent.node} is not in the cluster`);
      }
      return this.#save();
    });
  }

  async #save(): Promise<DataCopy> {
    const { options, testbed, workspace } = this.harness;
    const path = mkdtempSync(workspace.path('copy-'));
    const began = performance.now();
    await saveData(options.cluster, testbed, path).catch(async (error: unknown) => {
      await removeFolder(path);
      throw error;
    });
    const pausedMs = Math.round(performance.now() - began);
    options.logger.info(`all members were paused for ${pausedMs} ms, while their data was copied`);
    return { path, pausedMs };
  }

  #checkLeaderIsTold(sequence: Sequence): Promise<void> {
    const { cluster } = this.harness.options;
    return checkLeaderIsTold(sequence, cluster, () => this.#ask((agent) => agent.isLeaderUntold()));
  }

  #note(id: number, sequence: Sequence): void {
    if (faultsIn(sequence).some(({ kind }) => findBuiltin(kind)?.family === 'process')) {
      this.#onProcesses.add(id);
    }
  }

  #inTurn<Result>(action: () => Promise<Result>): Promise<Result> {
    const done = this.#turns.then(action);
    this.#turns = done.catch(() => undefined);
    return done;
  }

  async #ask<Answer>(question: (agent: Remote<AgentApi>) => Promise<Answer>): Promise<Answer> {
    try {
      this.ending.throwIfAborted();
      return await unlessAborted(question(this.agent), this.ending);
    } catch (error) {
      const stopped = `the cluster of ${this.harness.options.out} has stopped`;
      throw new EnvironmentError(this.ending.aborted ? stopped : messageOf(error));
    }
  }
}
