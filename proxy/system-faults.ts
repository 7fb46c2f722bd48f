import type { SystemFault } from '../model/system-faults.ts';
import type { Wait } from './lane.ts';
import type { Timers } from './timers.ts';
import type { Tracer } from './tracer.ts';

/** What the proxy needs done to a node from outside the node's connections. */
export interface NodeControl {
  /** Resolves once the process is gone. Its data stays. */
  kill(node: string): Promise<void>;
  revive(node: string): Promise<void>;
  /** Starts losing the peer packets that leave a node. The result stops that, and gives the number lost. */
  losePackets(node: string, percent: number): Promise<() => Promise<number>>;
}

/** A fault that has taken hold. Ending it gives the number of things that it touched, if it counts any. */
type Undo = () => Promise<number | undefined>;

/** The faults that act on a whole node, each from its start to its end. */
export class SystemFaults {
  readonly #running = new Set<Promise<unknown>>();
  readonly #restarting = new Set<string>();
  readonly #deaths = new Map<string, number>();
  readonly #delays = new Set<{ readonly node: string; readonly ms: number; touched: number }>();

  constructor(
    private readonly control: NodeControl,
    private readonly timers: Timers,
    private readonly tracer: Tracer,
    private readonly onError: (error: unknown) => void,
  ) {}

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** How often we have killed a node. */
  deathsOf(node: string): number {
    return this.#deaths.get(node) ?? 0;
  }

  /** The network delay that something leaving `node` now must wait out. */
  latencyOf(node: string): Wait {
    let ms = 0;
    for (const delay of this.#delays) {
      if (delay.node !== node) continue;
      delay.touched++;
      ms += delay.ms;
    }
    return ms > 0 ? this.timers.wait(ms) : undefined;
  }

  /** Returns the wait until the fault has taken hold. It ends by itself, or when the timers are finished. */
  start(fault: SystemFault, step: number): Wait {
    const { node } = fault;
    // A node that is already down cannot be killed again.
    if (fault.kind === 'restart' && this.#restarting.has(node)) return undefined;
    const record = (phase: 'start' | 'end', touched?: number): void =>
      this.tracer.add({
        kind: 'fault',
        ms: this.tracer.now(),
        step,
        fault: fault.kind,
        phase,
        node,
        model: 'network',
        touched,
      });

    record('start');
    const tookHold = this.#apply(fault, node);
    const running = tookHold
      .then(async (undo) => {
        if (fault.kind !== 'restart') await this.timers.wait(fault.forMs);
        record('end', await undo());
      })
      .catch(this.onError)
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
    return tookHold.catch(() => undefined);
  }

  async ended(): Promise<void> {
    await Promise.all(this.#running);
  }

  async #apply(fault: SystemFault, node: string): Promise<Undo> {
    switch (fault.kind) {
      case 'restart':
        this.#restarting.add(node);
        await this.control.kill(node);
        this.#deaths.set(node, this.deathsOf(node) + 1);
        return async () => {
          await this.control.revive(node);
          this.#restarting.delete(node);
          return undefined;
        };
      case 'network-loss':
        return this.control.losePackets(node, fault.percent);
      case 'network-delay': {
        const delay = { node, ms: fault.ms, touched: 0 };
        this.#delays.add(delay);
        return () => {
          this.#delays.delete(delay);
          return Promise.resolve(delay.touched);
        };
      }
    }
  }
}
