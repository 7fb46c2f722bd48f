import assert from 'node:assert';
import type { Instance } from '../../deployment/service.ts';
import { getOrInsert } from '../../model/maps.ts';
import type { Target } from '../../targets/target.ts';
import { BindCopies } from '../data/bind-copies.ts';
import { execute } from '../host/programs.ts';
import type { Observer } from '../runtime.ts';
import { hostsFile, type LocalNetwork } from './addresses.ts';
import { LocalContainer } from './container.ts';
import { commandOf } from './host-program.ts';
import { makePrivateRoot } from './private-root.ts';
import type { Sandbox, SharedPath } from './sandbox.ts';

export interface ServicesPlan {
  readonly instances: readonly Instance[];
  readonly networks: readonly LocalNetwork[];
  /** It knows what its usual image would make of a command. */
  readonly target: Target;
  /** Where the copies of bind mounts go. */
  readonly onDisk: string;
  /** Where all that starts empty goes. */
  readonly fresh: SharedPath;
}

/** The user's services, in a sandbox whose networks are built. */
export class LocalServices {
  readonly #containers = new Map<string, LocalContainer>();

  constructor(
    private readonly plan: ServicesPlan,
    private readonly sandbox: Sandbox,
  ) {}

  container(name: string): LocalContainer {
    return this.#containers.get(name) ?? assert.fail(`${name} has no container`);
  }

  /** `prepareData` gets the instances with their mounts as they are really made, before any of them starts. */
  async start(
    observer: Observer,
    signal: AbortSignal,
    prepareData?: (instances: readonly Instance[]) => Promise<void>,
  ): Promise<void> {
    const { instances, onDisk } = this.plan;
    const bindCopies = new BindCopies(instances, `${onDisk}/binds`);
    const onCopies = instances.map((instance) => bindCopies.applyTo(instance));
    for (const { original, copy } of bindCopies.prepare()) {
      await execute('cp', ['-R', '-P', '--preserve=mode,timestamps', original, copy], { signal });
    }
    for (const instance of onCopies) this.#containers.set(instance.name, this.#create(instance, observer));
    await prepareData?.(onCopies);
    await this.#startInOrder(signal);
  }

  async kill(): Promise<void> {
    await Promise.all([...this.#containers.values()].map((each) => each.kill()));
    this.#containers.clear();
  }

  #create(instance: Instance, observer: Observer): LocalContainer {
    const { instances, networks, fresh, target } = this.plan;
    const host =
      instances.find(({ service }) => service.name === instance.service.networkMode?.service) ?? instance;
    const command = commandOf(instance, this.plan);
    const inRoot = makePrivateRoot(instance, command[0], hostsFile(host, instances, networks), fresh);
    return new LocalContainer(
      { instance, target, anchor: host.name, inRoot, command },
      this.sandbox,
      observer,
    );
  }

  /** Starts each instance once those that it depends on are ready. */
  async #startInOrder(signal: AbortSignal): Promise<void> {
    const { instances } = this.plan;
    // Once one service has failed, the others must not start after `kill` has run.
    const failure = new AbortController();
    const starting = AbortSignal.any([signal, failure.signal]);
    const started = new Map<Instance, Promise<void>>();
    const start = async ({ name, service }: Instance): Promise<void> => {
      for (const other of instances) {
        const readiness = service.dependencies.get(other.service.name);
        if (!readiness) continue;
        await startOnce(other);
        await this.container(other.name).waitUntil(readiness, starting);
      }
      starting.throwIfAborted();
      this.container(name).start();
    };
    const startOnce = (instance: Instance): Promise<void> =>
      getOrInsert(started, instance, () => start(instance));
    await Promise.all(instances.map(startOnce)).finally(() => failure.abort());
  }
}
