import { findBuiltin } from '../../faults/index.ts';
import { finish, isLasting, startWithFirst } from '../../faults/nemesis.ts';
import type { LastingFault, Nemesis, Started } from '../../faults/nemesis.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { Fault } from '../../model/sequence/sequence.ts';
import { KILLED, type Observer } from '../runtime.ts';
import { NotMade, type RuntimeNemesis } from './runtime-nemesis.ts';

/** A lasting fault as plain data, which can be sent to the agent. */
export interface FaultHandle extends Pick<LastingFault, 'dropsPackets'> {
  readonly id: number;
}

interface Running {
  readonly fault: Fault;
  readonly started: Promise<Started | undefined>;
  stopped?: Promise<FaultEffect>;
}

export interface RunningFaultOptions {
  readonly isInMemory?: boolean;
  readonly warn: (warning: string) => void;
}

/** The faults that the runtime's nemeses make during one run of a cluster. */
export class RunningFaults {
  readonly #nemeses: readonly Nemesis[];
  readonly #running = new Map<number, Running>();
  #count = 0;
  #mayLackMemory = false;
  #isClosed = false;

  constructor(
    nemeses: readonly RuntimeNemesis[],
    private readonly options: RunningFaultOptions,
  ) {
    this.#nemeses = nemeses.map((nemesis) => ({
      kinds: nemesis.kinds,
      start: (fault) => this.#attempt(nemesis, fault),
    }));
  }

  get kinds(): string[] {
    return this.#nemeses.flatMap(({ kinds }) => kinds);
  }

  /** As `Nemesis.start`, with a handle in place of the way to stop. */
  async start(fault: Fault): Promise<FaultEffect | FaultHandle | undefined> {
    const { family, needsDisk, mayExhaustMemory = false } = findBuiltin(fault.kind) ?? {};
    // The first of two loads to end would lift the other's confinement, and a process can have only one tracer.
    const isSame = ({ fault: other }: Running): boolean =>
      other.kind === fault.kind && other.node === fault.node;
    if (this.#isClosed || (family === 'resource' && [...this.#running.values()].some(isSame))) {
      return undefined;
    }
    if (needsDisk && this.options.isInMemory) {
      return this.#warn(fault, "could not be made: with --in-memory the members' data is not on the disk");
    }
    this.#mayLackMemory ||= mayExhaustMemory;
    const id = this.#count++;
    const running = { fault, started: startWithFirst(this.#nemeses, fault, undefined) };
    this.#running.set(id, running);
    const started = await running.started;
    if (started && isLasting(started)) return { id, dropsPackets: started.dropsPackets };
    this.#running.delete(id);
    return started;
  }

  async stop(id: number): Promise<FaultEffect> {
    const running = this.#running.get(id);
    if (!running) return finish(undefined);
    return (running.stopped ??= running.started.then(finish).finally(() => this.#running.delete(id)));
  }

  /** Stops the faults that the agent has not, as when it has died. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled([...this.#running.keys()].map((id) => this.stop(id)));
  }

  /** A kill for want of memory names no cause, so after a memory load none is held against the cluster. */
  excusing(observer: Observer, ending: AbortController): Observer {
    return {
      ...observer,
      onExit: (instance, exitCode) => {
        if (!this.#mayLackMemory || exitCode !== KILLED) return observer.onExit(instance, exitCode);
        ending.abort(
          new EnvironmentError(`${instance} was killed, probably for the memory that our load took`),
        );
      },
    };
  }

  async #attempt(nemesis: RuntimeNemesis, fault: Fault): Promise<Started | undefined> {
    try {
      return await nemesis.start(fault, undefined);
    } catch (error) {
      if (!(error instanceof NotMade)) throw error;
      const outcome = nemesis.hasFallback ? 'is the built-in one' : 'could not be made';
      return this.#warn(fault, `${outcome}: ${error.message}`);
    }
  }

  #warn({ kind, node }: Fault, outcome: string): undefined {
    this.options.warn(`a ${kind} on ${node} ${outcome}`);
  }
}
