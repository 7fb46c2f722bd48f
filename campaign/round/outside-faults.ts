import { NotMade } from '../../runtime/nemeses/fault-maker.ts';
import type { EndFault, FaultMaker } from '../../runtime/nemeses/fault-maker.ts';
import { KILLED } from '../../runtime/runtime.ts';
import type { Observer } from '../../runtime/runtime.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { OutsideFault } from '../../faults/makers.ts';
import { isLoad } from '../../faults/loads.ts';
import type { Started } from '../../proxy/nemesis/outside.ts';

interface Running extends Started {
  readonly end: EndFault;
}

/** The faults of one run of a cluster that are made from outside its network, each by the first maker that can. */
export class OutsideFaults {
  readonly #faults = new Map<number, { fault: OutsideFault; running: Promise<Running | undefined> }>();
  #count = 0;
  #hasLoadedMemory = false;
  #isClosed = false;

  constructor(
    private readonly makers: readonly FaultMaker[],
    private readonly warn: (warning: string) => void,
  ) {}

  /** Resolves once the fault has taken hold, or to nothing if no maker could make it. */
  async start(fault: OutsideFault): Promise<Started | undefined> {
    const isTwin = (other: OutsideFault): boolean => other.kind === fault.kind && other.node === fault.node;
    // The first of two loads to end would lift the other's confinement, and a process can have only one tracer.
    const isLoaded =
      (isLoad(fault) || fault.kind === 'disk-stall') &&
      [...this.#faults.values()].some((other) => isTwin(other.fault));
    if (isLoaded || this.#isClosed) return undefined;
    if (fault.kind === 'memory-load') this.#hasLoadedMemory = true;
    const id = this.#count++;
    const running = this.#make(fault, id);
    this.#faults.set(id, { fault, running });
    const by = (await running)?.by;
    if (by === undefined) this.#faults.delete(id);
    return by && { id, by };
  }

  /** Gives what the fault consumed, or how many packets it touched. */
  async end(id: number): Promise<number> {
    try {
      return (await (await this.#faults.get(id)?.running)?.end()) ?? 0;
    } finally {
      this.#faults.delete(id);
    }
  }

  /** Ends the faults that the proxy has not, as when it has died. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled([...this.#faults.keys()].map((id) => this.end(id)));
  }

  /** A kill for want of memory names no cause, so after a memory load none is held against the cluster. */
  excusing(observer: Observer, ending: AbortController): Observer {
    return {
      ...observer,
      onExit: (instance, exitCode) => {
        if (!this.#hasLoadedMemory || exitCode !== KILLED) return observer.onExit(instance, exitCode);
        ending.abort(
          new EnvironmentError(`${instance} was killed, probably for the memory that our load took`),
        );
      },
    };
  }

  async #make(fault: OutsideFault, id: number): Promise<Running | undefined> {
    for (const maker of this.makers.filter(({ kinds }) => kinds.includes(fault.kind))) {
      try {
        const end = await maker.start(fault);
        let ended: Promise<number> | undefined;
        return { id, by: maker.name, end: () => (ended ??= end()) };
      } catch (error) {
        if (!(error instanceof NotMade)) throw error;
        const outcome = maker.name === 'chaosblade' ? 'is the built-in one' : 'could not be made';
        this.warn(`a ${fault.kind} on ${fault.node} ${outcome}: ${error.message}`);
      }
    }
    return undefined;
  }
}
