import type Docker from 'dockerode';
import { isWithin } from '../../deployment/paths.ts';
import type { NodeOperation, OperationResult } from '../../faults/primitives.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { Target } from '../../targets/target.ts';
import type { ClockSetter } from '../clock/set-clocks.ts';
import type { FileLayer } from '../files/layer.ts';
import type { Container, NewLaunch } from '../runtime.ts';
import { DockerClockSetter } from './clock.ts';
import { execUnlessDown } from './engine/exec.ts';
import { copyFolderFrom, readFileIn } from './engine/files.ts';
import type { RunEngine } from './engine/run-engine.ts';
import { operate } from './operate.ts';
import { replaceContainer } from './relaunch/replace.ts';
import { relaunchedTemplate, withVolumesAt } from './relaunch/template.ts';
import type { Watcher } from './watcher.ts';

/** An instance's container. It is looked up for each call, since a relaunch puts another in its place. */
export class DockerContainer implements Container {
  constructor(
    private readonly name: string,
    private readonly engine: RunEngine,
    private readonly watcher: Watcher,
    private readonly layer: FileLayer,
    private readonly target: Target,
  ) {}

  operate(operation: NodeOperation): Promise<OperationResult> {
    const perform = async (): Promise<OperationResult> =>
      operate(await this.#current(), operation, this.watcher);
    // The engine cannot freeze a thread that waits for the file layer.
    return operation === 'pause' ? this.layer.unobserved(this.name, perform) : perform();
  }

  async readFile(path: string): Promise<string> {
    return readFileIn(await this.#current(), path);
  }

  async workingFolder(): Promise<string> {
    return (await this.#inspect()).Config.WorkingDir || '/';
  }

  async copyFolder(path: string, to: string): Promise<boolean> {
    return copyFolderFrom(await this.#current(), path, to);
  }

  async exec(...args: Parameters<Container['exec']>): Promise<number> {
    return execUnlessDown(this.engine.docker, (await this.#current()).id, ...args);
  }

  clockSetter(): ClockSetter {
    return new DockerClockSetter(this.engine, () => this.#inspect());
  }

  async imageVolumes(): Promise<string[]> {
    const { Config } = await this.engine.docker.getImage((await this.#inspect()).Image).inspect();
    return Object.keys((Config as Partial<typeof Config>).Volumes ?? {});
  }

  async relaunch(launch: NewLaunch): Promise<void> {
    const { docker } = this.engine;
    const old = await this.#inspectDown();
    const template = await relaunchedTemplate(docker, old, launch, this.name, this.target);
    await replaceContainer(docker, old, template);
  }

  async runOnData(folders: readonly string[], args: readonly string[]): Promise<string> {
    const old = await this.#inspectDown();
    // Another container can share a container's mounts, but not its own layer.
    const inLayer = folders.filter((path) => !old.Mounts.some((mount) => isWithin(mount.Destination, path)));
    if (inLayer.length > 0) await replaceContainer(this.engine.docker, old, withVolumesAt(inLayer, old));
    return this.engine.runTool(['node', ...args], { VolumesFrom: [(await this.#current()).id] });
  }

  #current(): Promise<Docker.Container> {
    return this.engine.container(this.name);
  }

  async #inspect(): Promise<Docker.ContainerInspectInfo> {
    return (await this.#current()).inspect();
  }

  /** Also waits for its last output, which would go with the container. */
  async #inspectDown(): Promise<Docker.ContainerInspectInfo> {
    const info = await this.#inspect();
    if (info.State.Running) throw new EnvironmentError(`${this.name} is still running`);
    await this.watcher.untilReported(info.Id);
    return info;
  }
}
