/** Has ChaosBlade make the faults that it proves able to make on this engine. */
import { anchorOf } from '../../../deployment/isolation.ts';
import type { LastingFault } from '../../../faults/nemesis.ts';
import { LOADS, unitOf, type Load } from '../../../faults/kinds/loads.ts';
import type { Link } from '../../../model/cluster.ts';
import { socketOf } from '../../docker/engine/engine.ts';
import type { RunEngine } from '../../docker/engine/run-engine.ts';
import { startConfined, type LoadSite } from '../load/site.ts';
import { counted, NotMade, type RuntimeNemesis, type StopAndCount } from '../runtime-nemesis.ts';
import { findBlade } from './blade.ts';
import { create, destroy, type Laboratory } from './experiment.ts';
import { cpuWords, startLoad, workerOf } from './loads.ts';
import { shapeTraffic, type NetworkFault } from './network.ts';
import { reach } from './reach.ts';

export class ChaosBlade implements RuntimeNemesis {
  readonly hasFallback = true;
  /** Why it cannot make network faults here, as on a kernel without netem. */
  networkObstacle: string | undefined;
  readonly #shaped = new Set<string>();
  readonly #laboratory: Laboratory;

  private constructor(
    private readonly engine: RunEngine,
    private readonly site: LoadSite,
    private readonly links: readonly Link[],
  ) {
    // blade reads DOCKER_HOST, but knows nothing of Docker's contexts.
    const socket = socketOf(engine.docker);
    this.#laboratory = {
      blade: findBlade(),
      folder: engine.owner.folder,
      endpoint: socket && `unix://${socket}`,
    };
  }

  /** Tries it on a member's anchor, before any member runs. Throws `NotMade` if it is of no use at all. */
  static async open(
    engine: RunEngine,
    site: LoadSite,
    links: readonly Link[],
    member: string,
  ): Promise<ChaosBlade> {
    const chaosBlade = new ChaosBlade(engine, site, links);
    await chaosBlade.#tryLoad(member);
    try {
      const end = await chaosBlade.#shape({ kind: 'network-delay', node: member, ms: 1, forMs: 0 });
      await end();
    } catch (error) {
      if (!(error instanceof NotMade)) throw error;
      chaosBlade.networkObstacle = error.message;
    }
    return chaosBlade;
  }

  get kinds(): string[] {
    return this.networkObstacle === undefined ? [...LOADS, 'network-delay', 'network-loss'] : [...LOADS];
  }

  async start(fault: Load | NetworkFault): Promise<LastingFault> {
    return fault.kind === 'network-delay' || fault.kind === 'network-loss'
      ? counted(await this.#shape(fault), { unit: 'packet', by: 'chaosblade' })
      : counted(await this.#load(fault), { unit: unitOf(fault), by: 'chaosblade' });
  }

  async #load(fault: Load): Promise<StopAndCount> {
    const container = await this.engine.container(fault.node);
    const start = (): Promise<StopAndCount> => startLoad(this.#laboratory, container, fault);
    // Its worker counts against the node's memory limit as it is, but on many cores it would not be in the node's way.
    return fault.kind === 'cpu-load' ? startConfined(this.site, fault, start) : start();
  }

  async #tryLoad(member: string): Promise<void> {
    if (process.getuid?.() !== 0) throw new NotMade('blade needs root to enter a container');
    const container = await reach(await this.engine.container(anchorOf(member)));
    const experiment = await create(this.#laboratory, { container, words: cpuWords(1), forMs: 0 });
    const worker = workerOf(experiment);
    await destroy(experiment);
    if (worker === undefined) throw new NotMade("blade's worker did not turn up in the container");
  }

  async #shape(fault: NetworkFault): Promise<StopAndCount> {
    const { node } = fault;
    // A second experiment would fail, and clear away the first as it did.
    if (this.#shaped.has(node)) throw new NotMade('an interface takes one of its network faults at a time');
    this.#shaped.add(node);
    try {
      const anchor = await reach(await this.engine.container(anchorOf(node)));
      const end = await shapeTraffic(this.#laboratory, anchor, fault, this.links);
      return () => end().finally(() => this.#shaped.delete(node));
    } catch (error) {
      this.#shaped.delete(node);
      throw error;
    }
  }
}
