/** Starts the user's services for one round after another. */
import type { Cluster } from '../../../deployment/deployment.ts';
import type { Link } from '../../../model/cluster.ts';
import type { DataFolder } from '../../files/server/calls.ts';
import type { AgentStreams } from '../../runtime.ts';
import { canBeCloned, recordClones, type StartClones } from '../clones.ts';
import type { RunEngine } from '../engine/run-engine.ts';
import type { Anchored } from './anchors.ts';
import { DataFolders } from './data-folders.ts';
import { launchFileServer } from './file-server.ts';

/** Called once the engine has filled the new volumes from the images, and before any service starts. */
type Cover = (server: AgentStreams, folders: readonly DataFolder[]) => Promise<void>;

export class ServiceStarter {
  readonly #folders: DataFolders;
  #plainClones: StartClones | undefined;
  /** These may have more volumes. */
  #layeredClones: StartClones | undefined;

  constructor(
    private readonly engine: RunEngine,
    private readonly cluster: Cluster,
    private readonly anchored: Anchored,
    private readonly links: readonly Link[],
  ) {
    this.#folders = new DataFolders(engine, cluster);
  }

  async start(signal: AbortSignal): Promise<void> {
    if (this.#plainClones) return this.#plainClones();
    await this.anchored.up(this.links, signal);
    this.#plainClones = await this.#record();
  }

  async startOnFileLayer(signal: AbortSignal, cover: Cover): Promise<void> {
    if (this.#layeredClones) return this.#layeredClones(() => this.#launchServer(cover));
    await this.createOnFileLayer(signal, cover);
    await this.anchored.up(this.links, signal);
    this.#layeredClones = await this.#record();
  }

  /** Makes the services' containers, and starts none. */
  async createOnFileLayer(signal: AbortSignal, cover: Cover): Promise<void> {
    await this.#folders.createServices((volumes) => this.anchored.create(this.links, volumes, signal));
    await this.#launchServer(cover);
  }

  async #launchServer(cover: Cover): Promise<void> {
    const { sources, folders } = await this.#folders.locate();
    await cover(await launchFileServer(this.engine, sources), folders);
  }

  async #record(): Promise<StartClones | undefined> {
    return canBeCloned(this.cluster) ? recordClones(this.engine) : undefined;
  }
}
