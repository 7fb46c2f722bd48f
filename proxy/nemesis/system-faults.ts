import type { FaultRecord } from '../../model/records/fault-record.ts';
import type { Cause, FaultInForce } from '../../model/sequence/injection.ts';
import { routesOf } from '../../model/routes.ts';
import type { SystemFault } from '../../faults/system.ts';
import type { NodeControl, FaultContext } from './action.ts';
import { act } from './index.ts';
import { both } from '../delivery/lane.ts';
import type { Wait } from '../delivery/lane.ts';
import type { Network } from '../delivery/network.ts';
import { Processes } from './processes.ts';
import { FaultLifetime } from './fault-lifetime.ts';
import type { Tracer } from '../observation/tracer.ts';

export interface SystemFaultParts {
  readonly nodes: readonly string[];
  readonly control: NodeControl;
  readonly network: Network;
  readonly tracer: Tracer;
  readonly onDeath: (node: string) => void;
  readonly onError: (error: unknown) => void;
}

interface Running {
  readonly fault: SystemFault;
  readonly subject: Cause & FaultInForce;
  readonly lifetime: FaultLifetime;
  readonly undone: Promise<unknown>;
}

/** Runs and records the faults that act on a whole node or link. What each kind does is in `faults/`. */
export class SystemFaults {
  readonly #running = new Set<Running>();
  readonly #processes = new Map<string, Processes>();

  constructor(private readonly parts: SystemFaultParts) {}

  /** Whether nothing more will happen by itself. A fault with no end does not keep a round going. */
  get isIdle(): boolean {
    return [...this.#running].every(({ lifetime }) => lifetime.isOpenEnded);
  }

  /** How often we have killed a node. */
  deathsOf(node: string): number {
    return this.#processes.get(node)?.deaths ?? 0;
  }

  /** What a fault has made of a node's processes, if one has. */
  holdOn(node: string): Processes['heldAs'] {
    return this.#processes.get(node)?.heldAs;
  }

  /** The faults of one injection that are not yet undone. */
  inForce(injection: Cause['injection']): FaultInForce[] {
    return this.#runningOf(injection).map(({ subject: { step, fault, node, routes }, lifetime }) => ({
      ...{ step, fault, node, routes },
      ...lifetime.gauge?.(),
    }));
  }

  /** The wait until all faults of one injection are undone. */
  endOf(injection: Cause['injection']): Wait {
    return this.#runningOf(injection).reduce<Wait>((wait, { undone }) => both(wait, undone), undefined);
  }

  latencyOf(node: string): Wait {
    return this.parts.network.latencyOf(node);
  }

  /** Returns the wait until the fault has taken hold. */
  start(fault: SystemFault, cause: Cause): Promise<void> {
    const { nodes, control, network, tracer, onError } = this.parts;
    const routes =
      fault.kind === 'partition' || fault.kind === 'bandwidth' ? routesOf(fault, nodes) : undefined;
    const subject = { ...cause, fault: fault.kind, node: fault.node, routes, model: 'network' } as const;
    const record = (phase: 'start' | 'end', outcome?: Partial<FaultRecord>): void =>
      tracer.add({ kind: 'fault', ms: tracer.now(), phase, ...subject, ...outcome });

    const lifetime = new FaultLifetime('forMs' in fault ? fault.forMs : undefined, () => tracer.now());
    const context: FaultContext = {
      lifetime,
      control,
      network,
      routes: routes ?? [],
      processesOf: (node) => this.#processesOf(node),
      endEarlier: (matches) => this.#end([...this.#running].filter((each) => matches(each.fault))),
    };
    record('start');
    const undone = act(fault, context)
      .then((effect) => record('end', { heldMs: lifetime.heldMs, ...effect }))
      .catch(onError)
      .finally(() => {
        lifetime.tookHold();
        lifetime.end();
        this.#running.delete(running);
      });
    const running = { fault, subject, lifetime, undone };
    this.#running.add(running);
    return lifetime.held;
  }

  /** Ends every fault of one injection, and waits until all are undone. */
  async heal(injection: Cause['injection']): Promise<void> {
    const running = this.#runningOf(injection);
    await this.#end(running);
    if (running.some(({ fault }) => fault.kind === 'network-delay')) this.parts.network.hurry();
  }

  #runningOf(injection: Cause['injection']): Running[] {
    return [...this.#running].filter(({ subject }) => subject.injection === injection);
  }

  async #end(matching: readonly Running[]): Promise<number> {
    const ended = matching.filter(({ lifetime }) => !lifetime.isOver).length;
    for (const { lifetime } of matching) lifetime.end();
    await Promise.all(matching.map(({ undone }) => undone));
    return ended;
  }

  #processesOf(node: string): Processes {
    const { control, onDeath } = this.parts;
    const processes =
      this.#processes.get(node) ??
      new Processes(
        (operation) => control.operate(node, operation),
        () => onDeath(node),
      );
    this.#processes.set(node, processes);
    return processes;
  }
}
