import assert from 'node:assert';
import type Docker from 'dockerode';
import type { Cluster } from '../../deployment/deployment.ts';
import type { NodeOperation, OperationResult } from '../../model/node-operation.ts';
import type { Owner } from '../host/workspace.ts';
import type { Wiring } from '../network/wiring.ts';
import type { AgentStreams, Observer, Testbed } from '../runtime.ts';
import { canBeCloned, startClones, templatesOf } from './clones.ts';
import { copyFolderFrom } from './engine/copy-folder.ts';
import { ENGINE_GONE } from './engine/engine.ts';
import { execUnlessDown } from './engine/exec.ts';
import { INSTANCE_LABEL, ownedBy } from './engine/labels.ts';
import { readFileIn } from './engine/read-file.ts';
import { removeContainers } from './engine/sweep.ts';
import { operate } from './operate.ts';
import type { Anchored } from './setup/anchors.ts';
import { createData, emptyMemoryVolumes, removeData } from './setup/data.ts';
import type { DataPlan } from './setup/data.ts';
import { Watcher } from './watcher.ts';

export interface DockerSetting {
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

  async operate(member: string, operation: NodeOperation): Promise<OperationResult> {
    assert(this.#watcher, 'the cluster was never started');
    const watcher = this.#watcher;
    return operate(this.setting.docker.getContainer(await this.#containerOf(member)), operation, watcher);
  }

  nft(member: string, script: string): Promise<string> {
    return this.setting.nft(member, script);
  }

  async readFile(member: string, path: string): Promise<string> {
    return readFileIn(this.setting.docker.getContainer(await this.#containerOf(member)), path);
  }

  async workingFolderOf(member: string): Promise<string> {
    const { Config } = await this.setting.docker.getContainer(await this.#containerOf(member)).inspect();
    return Config.WorkingDir || '/';
  }

  async copyFolder(member: string, path: string, to: string): Promise<boolean> {
    return copyFolderFrom(this.setting.docker.getContainer(await this.#containerOf(member)), path, to);
  }

  async exec(
    instance: string,
    command: readonly string[],
    onLine: (line: string) => void,
    signal: AbortSignal,
  ): Promise<number> {
    return execUnlessDown(this.setting.docker, await this.#containerOf(instance), command, onLine, signal);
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

  async #containerOf(member: string): Promise<string> {
    const { docker, owner } = this.setting;
    const [container] = await docker.listContainers({
      all: true,
      ...ownedBy(owner, `${INSTANCE_LABEL}=${member}`),
    });
    assert(container, `${member} has no container`);
    return container.Id;
  }
}
