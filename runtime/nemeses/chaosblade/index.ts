/** Has ChaosBlade make the faults that it proves able to make on this engine. */
import assert from 'node:assert';
import type Docker from 'dockerode';
import type { Link } from '../../../model/cluster.ts';
import type { NetworkFault, OutsideFault } from '../../../faults/makers.ts';
import { isLoad, LOADS } from '../../../faults/loads.ts';
import { NotMade } from '../fault-maker.ts';
import type { EndFault, FaultMaker } from '../fault-maker.ts';
import { startConfined } from '../load/site.ts';
import type { LoadSite } from '../load/site.ts';
import { findBlade } from './blade.ts';
import { create, destroy } from './experiment.ts';
import type { Laboratory } from './experiment.ts';
import { cpuWords, startLoad, workerOf } from './loads.ts';
import { shapeTraffic } from './network.ts';
import { reach } from './reach.ts';

export interface BladeSetting extends Omit<Laboratory, 'blade'> {
  readonly links: readonly Link[];
  readonly site: LoadSite;
  containerOf(member: string): Promise<Docker.Container>;
  anchorOf(member: string): Promise<Docker.Container>;
}

export class ChaosBlade implements FaultMaker {
  readonly name = 'chaosblade';
  /** Why it cannot make network faults here, as on a kernel without netem. */
  networkObstacle: string | undefined;
  readonly #shaped = new Set<string>();
  readonly #laboratory: Laboratory;

  private constructor(private readonly setting: BladeSetting) {
    this.#laboratory = { blade: findBlade(), folder: setting.folder, endpoint: setting.endpoint };
  }

  /** Tries it on a member's anchor, before any member runs. Throws `NotMade` if it is of no use at all. */
  static async open(setting: BladeSetting, member: string): Promise<ChaosBlade> {
    const chaosBlade = new ChaosBlade(setting);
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

  get kinds(): OutsideFault['kind'][] {
    return this.networkObstacle === undefined ? [...LOADS, 'network-delay', 'network-loss'] : [...LOADS];
  }

  async start(fault: OutsideFault): Promise<EndFault> {
    assert(fault.kind !== 'disk-stall');
    if (!isLoad(fault)) return this.#shape(fault);
    const container = await this.setting.containerOf(fault.node);
    const start = (): Promise<EndFault> => startLoad(this.#laboratory, container, fault);
    // Its worker counts against the node's memory limit as it is, but on many cores it would not be in the node's way.
    return fault.kind === 'cpu-load' ? startConfined(this.setting.site, fault, start) : start();
  }

  async #tryLoad(member: string): Promise<void> {
    if (process.getuid?.() !== 0) throw new NotMade('blade needs root to enter a container');
    const container = await reach(await this.setting.anchorOf(member));
    const experiment = await create(this.#laboratory, { container, words: cpuWords(1), forMs: 0 });
    const worker = workerOf(experiment);
    await destroy(experiment);
    if (worker === undefined) throw new NotMade("blade's worker did not turn up in the container");
  }

  async #shape(fault: NetworkFault): Promise<EndFault> {
    const { node } = fault;
    // A second experiment would fail, and clear away the first as it did.
    if (this.#shaped.has(node)) throw new NotMade('an interface takes one of its network faults at a time');
    this.#shaped.add(node);
    try {
      const anchor = await reach(await this.setting.anchorOf(node));
      const end = await shapeTraffic(this.#laboratory, anchor, fault, this.setting.links);
      return () => end().finally(() => this.#shaped.delete(node));
    } catch (error) {
      this.#shaped.delete(node);
      throw error;
    }
  }
}
