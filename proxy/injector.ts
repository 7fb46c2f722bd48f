import assert from 'node:assert';
import { matchesContent } from '../model/match.ts';
import type { Match } from '../model/match.ts';
import type { Request, RequestPoint } from '../model/request.ts';
import {
  isClientOperation,
  isDeliveredAt,
  isMessageFault,
  isOvertaken,
  isSystemFault,
} from '../model/sequence.ts';
import type { ClientOperation, HoldFault, Reset, Sequence, Step, TriggerPoint } from '../model/sequence.ts';
import type { AppliedFault } from '../model/trace.ts';
import type { Interference } from './client-port.ts';
import { Cursor } from './cursor.ts';
import type { Firing } from './cursor.ts';
import { noteFault } from './flight.ts';
import type { Flight } from './flight.ts';
import { Hold, Holds } from './holds.ts';
import { after, both } from './lane.ts';
import type { Wait } from './lane.ts';
import { applyMessageFault } from './message-faults.ts';
import type { Catch } from './message-faults.ts';
import type { Monitor } from './monitor.ts';
import type { Pipe } from './pipe.ts';
import { Roles } from './roles.ts';
import type { SystemFaults } from './system-faults.ts';
import type { Timers } from './timers.ts';
import type { Tracer } from './tracer.ts';

/** What a step makes its message wait for. */
export interface Stop {
  readonly until: Wait;
  /** Whether later messages pass it meanwhile. */
  readonly isOvertaken: boolean;
}

export interface InjectorParts {
  readonly nodes: readonly string[];
  readonly monitor: Monitor;
  readonly timers: Timers;
  readonly tracer: Tracer;
  readonly systemFaults: SystemFaults;
  /** One for each direction of each open connection. */
  readonly pipes: ReadonlySet<Pipe>;
  /** Performs an operation on a member. It ends within the clients' timeout, and rejects only if it cannot be tried. */
  readonly askClient: (operation: ClientOperation) => Promise<void>;
  readonly onError: (error: unknown) => void;
}

/** Carries out the faults of one sequence as its steps fire. */
export class Injector {
  readonly cursor: Cursor;
  readonly #roles: Roles;
  readonly #holds = new Holds();
  #openOperations = 0;

  constructor(
    sequence: Sequence,
    private readonly parts: InjectorParts,
  ) {
    this.#roles = new Roles(parts.nodes, parts.monitor);
    this.cursor = new Cursor(sequence, this.#roles, (firing) => void this.#carryOut(firing));
  }

  /** Whether something is under way that will end by itself. */
  get isBusy(): boolean {
    return this.cursor.isTiming || this.#openOperations > 0;
  }

  /** Stops the cursor and ends every hold. */
  heal(): void {
    this.cursor.stop();
    for (const hold of this.#holds.named()) hold.end('healing');
  }

  /** Whether a step or a hold might take a message that went all its way now. */
  mayTouch({ message }: Flight): boolean {
    const when = this.cursor.armed?.when;
    return (when?.kind === 'message' && matchesContent(when, message)) || this.#holds.named().length > 0;
  }

  /** Tells the injector that a message has reached one of its four points. */
  reach(when: 'before' | 'after', action: 'send' | 'receive', flight: Flight, pipe: Pipe): Stop | undefined {
    if (flight.drop || this.cursor.armed?.when.kind !== 'message') return undefined;
    const role = this.parts.monitor.leads(action === 'send' ? flight.from : flight.to, flight.message.group)
      ? 'leader'
      : 'follower';
    const at: TriggerPoint = `${when}-${role}-${action}`;
    const firing = this.cursor.matchMessage(at, flight);
    if (!firing) return undefined;

    const caught = { flight, pipe, at, step: firing.index };
    for (const fault of firing.step.inject.filter(isMessageFault)) {
      applyMessageFault(fault, caught, this.parts);
    }
    return {
      until: this.#waitOf(firing, caught),
      isOvertaken: delayOf(firing.step) > 0 && isOvertaken(at, flight.transport),
    };
  }

  /** Tells the injector that a client's request, or the response to it, is about to be passed on. */
  reachClient(at: RequestPoint, request: Request): Interference | undefined {
    const firing = this.cursor.matchRequest(at, request);
    if (!firing) return undefined;
    const applied = { step: firing.index, at, model: 'network' } as const;
    const faults = firing.step.inject.flatMap((fault): AppliedFault | [] => {
      if (fault.kind === 'delay') return { ...applied, fault: 'delay', delayMs: fault.ms };
      return fault.kind === 'drop' ? { ...applied, fault: 'drop', by: fault.by } : [];
    });
    return { faults, until: this.#waitOf(firing) };
  }

  /** Offers a message that has left its sender to the open holds. Returns what its connection must wait for. */
  offer(flight: Flight, pipe: Pipe): Wait {
    return flight.drop ? undefined : this.#holds.take(flight, pipe);
  }

  /** Carries out a step, and returns what the thing that fired it must wait for: its other faults, then its delays. */
  #waitOf(firing: Firing, caught?: Catch): Wait {
    const delayMs = delayOf(firing.step);
    return after(this.#carryOut(firing, caught), () =>
      delayMs > 0 ? this.parts.timers.wait(delayMs) : undefined,
    );
  }

  /**
   * Starts all in a step that is not about its message alone, and returns what that message must wait for.
   * A release, a reset or an operation follows the system faults that are listed before it.
   */
  #carryOut({ index, step }: Firing, caught?: Catch): Wait {
    let tookHold: Wait;
    let held: Wait;
    let awaited: Wait;
    for (const fault of step.inject.flatMap((each) => this.#roles.resolveIn(each) ?? [])) {
      if (isSystemFault(fault)) {
        tookHold = both(tookHold, this.parts.systemFaults.start(fault, index));
      } else if (fault.kind === 'hold') {
        held = both(held, this.#startHold(fault, index, step, caught));
      } else if (fault.kind === 'reset') {
        tookHold = after(tookHold, () => void this.#reset(fault, index, caught));
      } else if (fault.kind === 'release') {
        const holds = this.#holds.named(fault.hold);
        void after(tookHold, () => void holds.forEach((hold) => hold.release(fault, index)));
      } else if (isClientOperation(fault)) {
        const ended = this.#operate(fault, tookHold);
        if (fault.wait) awaited = both(awaited, ended);
      }
    }
    if (awaited) this.cursor.pause(awaited);
    return both(tookHold, held);
  }

  #startHold(fault: HoldFault, index: number, step: Step, caught?: Catch): Wait {
    const hold = new Hold(fault, fault.match ?? this.#matchLike(step, caught), index, this.parts.tracer);
    this.#holds.add(hold);
    // At the earlier points the message has yet to be offered, and at the later one it is gone.
    const isArriving = caught && caught.at.endsWith('-receive') && !isDeliveredAt(caught.at);
    return isArriving && !caught.flight.drop ? hold.take(caught.flight, caught.pipe) : undefined;
  }

  /** The step's own match, kept to the node whose point it fired at. */
  #matchLike({ when }: Step, caught?: Catch): Match {
    assert(when.kind === 'message' && caught, 'a hold has nothing to match');
    const { from, to } = caught.flight;
    const isSending = when.at.endsWith('-send');
    return {
      ...when,
      from: isSending || when.from !== undefined ? from : undefined,
      to: !isSending || when.to !== undefined ? to : undefined,
    };
  }

  #reset({ node, peer }: Reset, step: number, caught?: Catch): void {
    if (node === undefined) {
      assert(caught, 'a reset has no connection');
      noteFault(caught.flight, { step, fault: 'reset', at: caught.at, model: 'network' });
      return caught.pipe.abort();
    }
    const { pipes, tracer } = this.parts;
    const chosen = [...pipes].filter(
      ({ source, sink }) =>
        !source.socket.destroyed && source.node === node && sink.node === (peer ?? sink.node),
    );
    for (const pipe of chosen) pipe.abort();
    const record = { kind: 'fault', ms: tracer.now(), step, fault: 'reset', node, model: 'network' } as const;
    tracer.add({ ...record, phase: 'start' });
    tracer.add({ ...record, phase: 'end', touched: chosen.length, unit: 'connection' });
  }

  async #operate(operation: ClientOperation, turn: Wait): Promise<void> {
    this.#openOperations++;
    if (turn) await turn;
    await this.parts.askClient(operation).catch(this.parts.onError);
    this.#openOperations--;
  }
}

function delayOf({ inject }: Step): number {
  return inject.reduce((sum, fault) => sum + (fault.kind === 'delay' ? fault.ms : 0), 0);
}
