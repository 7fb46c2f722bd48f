import { setMaxListeners } from 'node:events';
import type { Harness } from '../../campaign/harness.ts';
import { vocabularyOf } from '../../campaign/vocabulary.ts';
import { EnvironmentError, InputError, messageOf } from '../../model/errors.ts';
import { isOpen } from '../../model/injection.ts';
import type { InjectionStatus } from '../../model/injection.ts';
import type { Sighted } from '../../model/status.ts';
import type { LiveStatus } from '../../report/live.ts';
import type { Control } from './control.ts';
import { readInjectionRequest, readWaitRequest } from './requests.ts';

/** Every message is shown to each of them. */
const MOST_OPEN_INJECTIONS = 100;

/** Controls the cluster of this process's own `up`, until `ending` aborts. */
export class LiveControl implements Control {
  constructor(
    private readonly harness: Harness,
    private readonly ending: AbortSignal,
  ) {
    setMaxListeners(0, ending);
  }

  async status(): Promise<LiveStatus> {
    const { out, runtime, cluster } = this.harness.options;
    const status = await this.#ask((agent) => agent.status());
    return {
      out,
      runtime: runtime.name,
      system: cluster.target.name,
      ports: this.harness.published,
      ...status,
    };
  }

  async inject(request: unknown): Promise<InjectionStatus> {
    const { cluster } = this.harness.options;
    const injection = readInjectionRequest(request, vocabularyOf(cluster));
    const proxiesClients = cluster.members.some(({ proxiedPort }) => proxiedPort !== undefined);
    if (!proxiesClients && injection.sequence.some(({ when }) => when.kind === 'request')) {
      throw new InputError(
        "a step on clients' requests needs a cluster that was started with --proxy-clients",
      );
    }
    if ((await this.status()).injections.filter(isOpen).length >= MOST_OPEN_INJECTIONS) {
      throw new InputError(`${MOST_OPEN_INJECTIONS} injections are open already; heal some first`);
    }
    const status = await this.#ask((agent) => agent.addInjection(injection));
    this.harness.options.logger.info(`injection ${status.id}: ${status.title}`);
    return status;
  }

  async heal(id?: number): Promise<InjectionStatus[]> {
    if (id !== undefined && !(await this.status()).injections.some((each) => each.id === id)) {
      throw new InputError(`there is no injection ${id}; the status lists them`);
    }
    const healed = await this.#ask((agent) => agent.healInjections({ id }));
    for (const each of healed) this.harness.options.logger.info(`injection ${each.id} is healed`);
    return healed;
  }

  async wait(request: unknown): Promise<Sighted | undefined> {
    const { for: sought, timeout } = readWaitRequest(request, vocabularyOf(this.harness.options.cluster));
    return this.#ask((agent) => agent.seek(sought, timeout));
  }

  /** Unlike `unlessAborted`, it leaves nothing on the signal, which outlives any number of questions. */
  #ask<Answer>(question: (agent: Harness['agent']) => Promise<Answer>): Promise<Answer> {
    const { ending, harness } = this;
    return new Promise((resolve, reject) => {
      const giveUp = (): void =>
        reject(new EnvironmentError(`the cluster of ${harness.options.out} has stopped`));
      if (ending.aborted) return giveUp();
      ending.addEventListener('abort', giveUp);
      void question(harness.agent)
        .then(resolve, (error: unknown) => reject(new EnvironmentError(messageOf(error))))
        .finally(() => ending.removeEventListener('abort', giveUp));
    });
  }
}
