import assert from 'node:assert';
import type { Cluster } from '../../deployment/deployment.ts';
import type { Instance } from '../../deployment/service.ts';
import { BindCopies } from '../data/bind-copies.ts';
import { execute } from '../host/programs.ts';
import { removeFolder } from '../host/workspace.ts';
import { builtinNemeses } from '../nemeses/builtin.ts';
import { LocalLoadSite } from '../nemeses/load/local-site.ts';
import type { Wiring } from '../network/wiring.ts';
import type { AgentStreams, Observer, Testbed } from '../runtime.ts';
import { hostsFile } from './addresses.ts';
import type { LocalNetwork } from './addresses.ts';
import { LocalContainer } from './container.ts';
import { commandOf } from './host-program.ts';
import { makePrivateRoot } from './private-root.ts';
import type { Sandbox } from './sandbox.ts';

interface LocalSetting {
  readonly cluster: Cluster;
  readonly instances: readonly Instance[];
  readonly networks: readonly LocalNetwork[];
  readonly sandbox: Sandbox;
  /** On disk, for the copies of bind mounts. */
  readonly dataFolder: string;
  /** For all that starts empty: the same folder, or one in the sandbox's memory. */
  readonly freshFolder: string;
}

export class LocalTestbed implements Testbed {
  readonly nemeses: Testbed['nemeses'];
  readonly #containers = new Map<string, LocalContainer>();

  constructor(
    readonly wiring: Wiring,
    readonly agent: AgentStreams,
    private readonly setting: LocalSetting,
  ) {
    const members = setting.cluster.members.map(({ name }) => name);
    const site = new LocalLoadSite({ ...setting, members }, (member) => this.container(member).processes());
    this.nemeses = builtinNemeses(site);
  }

  async start(observer: Observer, signal: AbortSignal): Promise<void> {
    const { instances, dataFolder } = this.setting;
    const bindCopies = new BindCopies(instances, `${dataFolder}/binds`);
    const onCopies = instances.map((instance) => bindCopies.applyTo(instance));
    for (const { original, copy } of bindCopies.prepare()) {
      await execute('cp', ['-R', '-P', '--preserve=mode,timestamps', original, copy], { signal });
    }
    for (const instance of onCopies) this.#containers.set(instance.name, this.#create(instance, observer));

    // Once one service has failed, the others must not start after `stop` has run.
    const failure = new AbortController();
    const starting = AbortSignal.any([signal, failure.signal]);
    const started = new Map<string, Promise<void>>();
    const startOnce = (instance: Instance): Promise<void> => {
      const promise =
        started.get(instance.name) ?? this.#startAfterDependencies(instance, startOnce, starting);
      started.set(instance.name, promise);
      return promise;
    };
    await Promise.all(instances.map(startOnce)).finally(() => failure.abort());
  }

  container(name: string): LocalContainer {
    const container = this.#containers.get(name);
    assert(container, `${name} has no container`);
    return container;
  }

  nft(member: string, script: string): Promise<string> {
    return this.setting.sandbox.nft(member, script);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#containers.values()].map((container) => container.kill()));
    this.#containers.clear();
    const { sandbox, dataFolder, freshFolder } = this.setting;
    await removeFolder(dataFolder);
    if (freshFolder !== dataFolder) await removeFolder(sandbox.fromOutside(freshFolder));
  }

  #create(instance: Instance, observer: Observer): LocalContainer {
    const { cluster, instances, networks, sandbox, dataFolder, freshFolder } = this.setting;
    const host =
      instances.find(({ service }) => service.name === instance.service.networkMode?.service) ?? instance;
    const command = commandOf(instance, cluster);
    const hosts = hostsFile(host, instances, networks);
    const fromOutside = (path: string): string =>
      freshFolder === dataFolder ? path : sandbox.fromOutside(path);
    const inRoot = makePrivateRoot({
      instance,
      program: command[0],
      hosts,
      dataFolder: freshFolder,
      fromOutside,
    });
    return new LocalContainer({ instance, anchor: host.name, inRoot, command }, sandbox, observer);
  }

  async #startAfterDependencies(
    instance: Instance,
    start: (other: Instance) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    for (const other of this.setting.instances) {
      const readiness = instance.service.dependencies.get(other.service.name);
      if (!readiness) continue;
      await start(other);
      await this.container(other.name).waitUntil(readiness, signal);
    }
    signal.throwIfAborted();
    this.container(instance.name).start();
  }
}
