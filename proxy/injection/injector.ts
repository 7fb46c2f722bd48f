import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientOperation } from '../../faults/client/operation.ts';
import { hold, release } from '../../faults/connection/hold.ts';
import type { HoldFault } from '../../faults/connection/hold.ts';
import { reset } from '../../faults/connection/reset.ts';
import { isKind, isSystemFault, modelAt } from '../../faults/descriptor.ts';
import type { FaultDescriptor, FaultOf } from '../../faults/descriptor.ts';
import { descriptorOf } from '../../faults/index.ts';
import { delay } from '../../faults/message/delay.ts';
import { drop } from '../../faults/message/drop.ts';
import { FIRST_INJECTION } from '../../model/sequence/injection.ts';
import type { Cause, Injection, InjectionStatus, StepOutcome } from '../../model/sequence/injection.ts';
import { matchesContent } from '../../model/sequence/match.ts';
import type { Match } from '../../model/sequence/match.ts';
import type { Request, RequestPoint } from '../../model/sequence/request.ts';
import { isDeliveredAt, isOvertaken } from '../../model/sequence/sequence.ts';
import type { Fault, Step, Transport, TriggerPoint } from '../../model/sequence/sequence.ts';
import type { AppliedFault } from '../../model/records/trace.ts';
import type { Interference } from '../transport/client-port.ts';
import { Cursor } from './cursor.ts';
import type { Firing } from './cursor.ts';
import { noteFault } from '../delivery/flight.ts';
import type { Flight } from '../delivery/flight.ts';
import { Hold, Holds } from '../delivery/holds.ts';
import { after, both } from '../delivery/lane.ts';
import type { Wait } from '../delivery/lane.ts';
import { applyMessageFault } from '../delivery/message-faults.ts';
import type { Catch, MessageFault } from '../delivery/message-faults.ts';
import type { RoleTracker } from '../../protocols/protocol.ts';
import type { Pipe } from '../transport/pipe.ts';
import { Bindings } from './bindings.ts';
import type { SystemFaults } from '../nemesis/system-faults.ts';
import { Timers } from './timers.ts';
import type { Tracer } from '../observation/tracer.ts';

/** What a step makes its message wait for. */
export interface Stop {
  readonly until: Wait;
  /** Whether later messages pass it meanwhile. */
  readonly isOvertaken: boolean;
}

export interface InjectorParts {
  readonly nodes: readonly string[];
  /** The built-in faults if absent. */
  readonly descriptors?: readonly FaultDescriptor[];
  readonly codec: Transport;
  readonly roles: RoleTracker;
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
  /** The connections that its drops have stalled. */
  readonly stalled = new Set<Pick<Pipe, 'reset'>>();
  readonly #bindings: Bindings;
  readonly #holds = new Holds();
  readonly #timers = new Timers();
  readonly #operations = new Set<Promise<void>>();
  /** Its number in the trace. */
  readonly #tag: Cause['injection'];
  /** The system faults that have started, and have yet to take hold. */
  readonly #takingHold = new Set<Promise<void>>();
  #isHealed = false;

  constructor(
    readonly id: number,
    private readonly injection: Injection,
    private readonly parts: InjectorParts,
  ) {
    this.#bindings = new Bindings(parts.nodes, parts.roles);
    this.#tag = id === FIRST_INJECTION ? undefined : id;
    this.cursor = new Cursor(injection, this.#bindings, (firing) => void this.#carryOut(firing));
  }

  /** Whether something is under way that will end by itself. */
  get isBusy(): boolean {
    return this.cursor.isTiming || this.#operations.size > 0 || !this.#timers.isIdle;
  }

  get status(): InjectionStatus {
    const { title, sequence, repeats } = this.injection;
    const steps = sequence.map(({ times }, step) => ({
      step,
      fired: this.cursor.fired[step] ?? 0,
      times: repeats ? undefined : times,
    }));
    const holds = this.#holds.named().map(({ status }) => status);
    const faults = [...this.parts.systemFaults.inForce(this.#tag), ...holds];
    return { id: this.id, title, state: this.#stateWith(faults.length), steps, faults };
  }

  get outcomes(): StepOutcome[] {
    return this.injection.sequence.map(({ times, inject, optional }, step) => ({
      step,
      injection: this.#tag,
      fired: this.cursor.fired[step] ?? 0,
      times,
      faults: inject.filter((fault) => this.#descriptorOf(fault).family !== 'client').map(({ kind }) => kind),
      optional,
    }));
  }

  /** Waits until the steps that are due at once have fired, and their faults have taken hold. */
  async tookHold(): Promise<void> {
    while (this.cursor.isDue) await sleep(1);
    await this.#allTookHold();
  }

  /** Its part in `Injections.heal`: stops the cursor, lets go of all that waits, and stops its system faults. */
  end(): Promise<void> {
    this.#isHealed ||= this.status.state !== 'done';
    this.cursor.stop();
    for (const open of this.#holds.named()) open.end('healing');
    this.#timers.finish();
    return this.parts.systemFaults.stop(this.#tag);
  }

  /** Whether a step or a hold might take a message that went all its way now. */
  mayTouch({ message }: Flight): boolean {
    const when = this.cursor.armed?.when;
    return (when?.kind === 'message' && matchesContent(when, message)) || this.#holds.named().length > 0;
  }

  /** Tells the injector that a message has reached one of its four points. */
  reach(when: 'before' | 'after', action: 'send' | 'receive', flight: Flight, pipe: Pipe): Stop | undefined {
    if (flight.drop || this.cursor.armed?.when.kind !== 'message') return undefined;
    const role = this.parts.roles.leads(action === 'send' ? flight.from : flight.to, flight.message.group)
      ? 'leader'
      : 'follower';
    const at: TriggerPoint = `${when}-${role}-${action}`;
    const firing = this.cursor.matchMessage(at, flight);
    if (!firing) return undefined;

    const caught = { flight, pipe, at, cause: this.#causeOf(firing) };
    for (const fault of firing.step.inject.filter((each) => this.#descriptorOf(each).family === 'message')) {
      applyMessageFault(fault as MessageFault, caught, { timers: this.#timers, tracer: this.parts.tracer });
      if (isKind(fault, drop) && fault.by === 'stall') this.stalled.add(pipe);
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
    const applied = { ...this.#causeOf(firing), at, model: 'network' } as const;
    const faults = firing.step.inject.flatMap((fault): AppliedFault | [] => {
      if (isKind(fault, delay)) return { ...applied, fault: 'delay', delayMs: fault.ms };
      return isKind(fault, drop) ? { ...applied, fault: 'drop', by: fault.by } : [];
    });
    return { faults, until: this.#waitOf(firing), stalled: (connection) => this.stalled.add(connection) };
  }

  /** Offers a message that has left its sender to the open holds. Returns what its connection must wait for. */
  offer(flight: Flight, pipe: Pipe): Wait {
    return flight.drop ? undefined : this.#holds.take(flight, pipe);
  }

  #descriptorOf({ kind }: Fault): FaultDescriptor {
    return descriptorOf(kind, this.parts.descriptors);
  }

  #causeOf({ index }: Firing): Cause {
    return { step: index, injection: this.#tag };
  }

  #stateWith(lastingFaults: number): InjectionStatus['state'] {
    if (this.#isHealed) return lastingFaults > 0 ? 'in-force' : 'healed';
    if (!this.cursor.isOver) return this.injection.repeats ? 'in-force' : 'waiting';
    return lastingFaults > 0 || this.isBusy || this.stalled.size > 0 ? 'in-force' : 'done';
  }

  /** Carries out a step, and returns what the thing that fired it must wait for: its other faults, then its delays. */
  #waitOf(firing: Firing, caught?: Catch): Wait {
    const delayMs = delayOf(firing.step);
    return after(this.#carryOut(firing, caught), () =>
      delayMs > 0 ? this.#timers.wait(delayMs) : undefined,
    );
  }

  /**
   * Starts all in a step that is not about its message alone, and returns what that message must wait for.
   * A release or a reset follows the system faults before it in its step, and an operation all earlier ones.
   */
  #carryOut(firing: Firing, caught?: Catch): Wait {
    const { index, step, isLast, wraps } = firing;
    const cause = this.#causeOf(firing);
    let tookHold: Wait;
    let messageWait: Wait;
    let awaited: Wait;
    for (const fault of step.inject.flatMap((each) => this.#bindings.resolveIn(each) ?? [])) {
      const descriptor = this.#descriptorOf(fault);
      if (isSystemFault(descriptor)) {
        const held = this.#startSystemFault(fault, cause, step);
        tookHold = both(tookHold, held);
        // A load can take a second to build up, and a message kept waiting for that would be the greater fault.
        if (descriptor.family !== 'resource') messageWait = both(messageWait, held);
      } else if (isKind(fault, hold)) {
        messageWait = both(messageWait, this.#startHold(fault, cause, step, caught));
      } else if (isKind(fault, reset)) {
        tookHold = after(tookHold, () => void this.#reset(fault, cause, caught));
        messageWait = both(messageWait, tookHold);
      } else if (isKind(fault, release)) {
        const holds = this.#holds.named(fault.hold);
        void after(tookHold, () => void holds.forEach((each) => each.release(fault, index)));
      } else if (descriptor.family === 'client') {
        const ended = this.#operate(fault as ClientOperation, both(tookHold, this.#allTookHold()));
        if (fault.wait) awaited = both(awaited, ended);
      }
    }
    if (isLast && step.lingerMs) awaited = both(awaited, this.#timers.wait(step.lingerMs));
    // Otherwise each pass would pile its faults on those of the last.
    if (wraps) awaited = both(awaited, this.#endOfFaults());
    if (awaited) this.cursor.pause(awaited);
    return messageWait;
  }

  #startSystemFault(fault: Fault, cause: Cause, { when }: Step): Promise<void> {
    const descriptor = this.#descriptorOf(fault);
    const model = modelAt(descriptor, when, this.parts.codec, fault);
    const held = this.parts.systemFaults.start(fault, descriptor, { ...cause, model });
    this.#takingHold.add(held);
    void held.then(() => this.#takingHold.delete(held));
    return held;
  }

  #allTookHold(): Wait {
    return [...this.#takingHold].reduce<Wait>(both, undefined);
  }

  #endOfFaults(): Wait {
    const ends = [...this.#operations, ...this.#holds.named().map(({ over }) => over)];
    return ends.reduce<Wait>(both, this.parts.systemFaults.endOf(this.#tag));
  }

  #startHold(fault: HoldFault, cause: Cause, step: Step, caught?: Catch): Wait {
    const opened = new Hold(fault, fault.match ?? this.#matchLike(step, caught), cause, this.parts.tracer);
    this.#holds.add(opened);
    // At the earlier points the message has yet to be offered, and at the later one it is gone.
    const isArriving = caught && caught.at.endsWith('-receive') && !isDeliveredAt(caught.at);
    return isArriving && !caught.flight.drop ? opened.take(caught.flight, caught.pipe) : undefined;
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

  #reset({ node, peer }: FaultOf<typeof reset>, cause: Cause, caught?: Catch): void {
    if (node === undefined) {
      assert(caught, 'a reset has no connection');
      noteFault(caught.flight, { ...cause, fault: 'reset', at: caught.at, model: 'network' });
      return caught.pipe.abort();
    }
    const { pipes, tracer } = this.parts;
    const chosen = [...pipes].filter(
      ({ source, sink }) =>
        !source.socket.destroyed && source.node === node && sink.node === (peer ?? sink.node),
    );
    for (const pipe of chosen) pipe.abort();
    const record = {
      kind: 'fault',
      ms: tracer.now(),
      ...cause,
      fault: 'reset',
      node,
      model: 'network',
    } as const;
    tracer.add({ ...record, phase: 'start' });
    tracer.add({ ...record, phase: 'end', touched: chosen.length, unit: 'connection' });
  }

  #operate(operation: ClientOperation, turn: Wait): Promise<void> {
    const ask = (): Promise<void> => this.parts.askClient(operation).catch(this.parts.onError);
    const ended: Promise<void> = (turn?.then(ask) ?? ask()).then(() => void this.#operations.delete(ended));
    this.#operations.add(ended);
    return ended;
  }
}

function delayOf({ inject }: Step): number {
  return inject.reduce((sum, fault) => sum + (isKind(fault, delay) ? fault.ms : 0), 0);
}
