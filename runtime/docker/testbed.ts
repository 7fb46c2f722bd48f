import assert from 'node:assert';
import type Docker from 'dockerode';
import type { Cluster } from '../../deployment/deployment.ts';
import type { Owner } from '../host/workspace.ts';
import type { Wiring } from '../network/wiring.ts';
import type { AgentStreams, Container, Observer, Testbed } from '../runtime.ts';
import { canBeCloned, startClones, templatesOf } from './clones.ts';
import { copyFolderFrom } from './engine/copy-folder.ts';
import { ENGINE_GONE } from './engine/engine.ts';
import { execUnlessDown } from './engine/exec.ts';
import { findContainer, INSTANCE_LABEL } from './engine/labels.ts';
import { readFileIn } from './engine/read-file.ts';
import { removeContainers } from './engine/sweep.ts';
import { operate } from './operate.ts';
import type { Anchored } from './setup/anchors.ts';
import { createData, emptyMemoryVolumes, removeData } from './setup/data.ts';
import type { DataPlan } from './setup/data.ts';
import { Watcher } from './watcher.ts';

interface DockerSetting {
  readonly docker: Docker;
  readonly owner: Owner;
  readonly cluster: Cluster;
  readonly data: DataPlan;
  /** The proxy's container. */
  readonly proxy: string;
  readonly up: Anchored['up'];
  readonly nft: Testbed['nft'];
}

export class DockerTestbed implements Testbed {
  #watcher: Watcher | undefined;
  #templates: Docker.ContainerCreateOptions[] | undefined;

  constructor(
    readonly wiring: Wiring,
    readonly agent: AgentStreams,
    readonly nemeses: Testbed['nemeses'],
    private readonly setting: DockerSetting,
  ) {}

  async start(observer: Observer, signal: AbortSignal): Promise<void> {
    const { docker, owner, cluster, data, up } = this.setting;
    await createData(docker, owner, data);
    this.#watcher = await Watcher.start(docker, owner, observer);
    if (this.#templates) return startClones(docker, this.#templates);
    await up(signal);
    if (canBeCloned(cluster)) this.#templates = await templatesOf(docker, owner);
  }

  container(instance: string): Container {
    const { docker, owner } = this.setting;
    const find = (): Promise<Docker.Container> => findContainer(docker, owner, instance);
    return {
      operate: async (operation) => {
        const watcher = this.#watcher;
        assert(watcher, 'the cluster was never started');
        return operate(await find(), operation, watcher);
      },
      readFile: async (path) => readFileIn(await find(), path),
      workingFolder: async () => (await (await find()).inspect()).Config.WorkingDir || '/',
      copyFolder: async (path, to) => copyFolderFrom(await find(), path, to),
      exec: async (...args) => execUnlessDown(docker, (await find()).id, ...args),
    };
  }

  nft(member: string, script: string): Promise<string> {
    return this.setting.nft(member, script);
  }

  whyBroken(): Promise<string | undefined> {
    return this.setting.docker.ping().then(
      () => undefined,
      () => ENGINE_GONE,
    );
  }

  async stop(): Promise<void> {
    const { docker, owner, data, proxy } = this.setting;
    await this.#watcher?.stop(() => removeContainers(docker, owner, INSTANCE_LABEL));
    this.#watcher = undefined;
    await removeData(docker, owner, data.inMemory);
    if (data.inMemory.length > 0) await emptyMemoryVolumes(docker, proxy);
  }
}
