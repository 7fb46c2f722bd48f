import { isOvertaken, isSystemFault, modelOf } from '../model/sequence.ts';
import type { MessageFault, Sequence, TriggerPoint } from '../model/sequence.ts';
import type { AppliedFault } from '../model/trace.ts';
import { Cursor } from './cursor.ts';
import type { Firing } from './cursor.ts';
import type { Flight } from './flight.ts';
import { after, both } from './lane.ts';
import type { Wait } from './lane.ts';
import type { Monitor } from './monitor.ts';
import { Roles } from './roles.ts';
import type { SystemFaults } from './system-faults.ts';
import type { Timers } from './timers.ts';

/** What a step makes a message wait for. */
export interface Hold {
  readonly until: Wait;
  /** Whether later messages pass it meanwhile. */
  readonly isOvertaken: boolean;
}

export interface InjectorParts {
  readonly nodes: readonly string[];
  readonly monitor: Monitor;
  readonly timers: Timers;
  readonly systemFaults: SystemFaults;
}

/** Carries out the faults of one sequence as its steps fire. */
export class Injector {
  readonly cursor: Cursor;
  readonly #roles: Roles;

  constructor(
    sequence: Sequence,
    private readonly parts: InjectorParts,
  ) {
    this.#roles = new Roles(parts.nodes, parts.monitor);
    this.cursor = new Cursor(sequence, this.#roles, (firing) => void this.#startSystemFaults(firing));
  }

  /** Tells the injector that a message has reached one of its four points. */
  reach(when: 'before' | 'after', action: 'send' | 'receive', flight: Flight): Hold | undefined {
    if (flight.drop || this.cursor.armed?.when.kind !== 'message') return undefined;
    const role = this.parts.monitor.leads(action === 'send' ? flight.from : flight.to, flight.message.group)
      ? 'leader'
      : 'follower';
    const at: TriggerPoint = `${when}-${role}-${action}`;
    const firing = this.cursor.matchMessage(at, flight);
    if (!firing) return undefined;

    let delayMs = 0;
    for (const fault of firing.step.inject) {
      if (isSystemFault(fault)) continue;
      if (fault.kind === 'delay') delayMs += fault.ms;
      this.#mark(flight, fault, at, firing);
    }
    return {
      until: after(this.#startSystemFaults(firing), () =>
        delayMs > 0 ? this.parts.timers.wait(delayMs) : undefined,
      ),
      isOvertaken: delayMs > 0 && isOvertaken(at, flight.transport),
    };
  }

  #mark(flight: Flight, fault: MessageFault, at: TriggerPoint, { index, step }: Firing): void {
    const applied = {
      step: index,
      fault: fault.kind,
      at,
      model: modelOf(fault, step.when, flight.transport),
    };
    const note = (details: Partial<AppliedFault>): void => {
      (flight.record.faults ??= []).push({ ...applied, ...details });
    };
    switch (fault.kind) {
      case 'delay':
        return note({ delayMs: fault.ms });
      case 'drop':
        flight.drop = fault.by ?? 'by-codec';
        return note({ by: fault.by });
      case 'term': {
        const current = flight.rewrite?.term ?? flight.message.term;
        if (current === undefined) return;
        const term = BigInt.asUintN(64, BigInt(fault.amount) + (fault.change === 'add' ? current : 0n));
        flight.rewrite = { term };
        return note({ term: String(term) });
      }
    }
  }

  #startSystemFaults({ index, step }: Firing): Wait {
    let tookHold: Wait;
    for (const fault of step.inject.filter(isSystemFault)) {
      const resolved = this.#roles.resolveIn(fault);
      if (!resolved) continue;
      tookHold = both(tookHold, this.parts.systemFaults.start(resolved, index));
    }
    return tookHold;
  }
}
