import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientOperation } from '../../faults/kinds/client.ts';
import { hold, release, type HoldFault } from '../../faults/kinds/hold.ts';
import { reset } from '../../faults/kinds/reset.ts';
import { isKind, isSystemFault, modelAt } from '../../faults/descriptor.ts';
import type { FaultDescriptor, FaultOf } from '../../faults/descriptor.ts';
import { descriptorOf } from '../../faults/index.ts';
import { delay, drop } from '../../faults/kinds/delivery.ts';
import { repeatAround } from '../../model/sequence/episodes.ts';
import type { FileEvent } from '../../model/sequence/file.ts';
import { FIRST_INJECTION } from '../../model/sequence/injection.ts';
import type { Cause, Injection, InjectionStatus, StepOutcome } from '../../model/sequence/injection.ts';
import { matchesContent, type Match } from '../../model/sequence/match.ts';
import type { Request, RequestPoint } from '../../model/sequence/request.ts';
import { isDeliveredAt, isOvertaken } from '../../model/sequence/sequence.ts';
import type { Fault, Step, Transport, TriggerPoint } from '../../model/sequence/sequence.ts';
import type { AppliedFault } from '../../model/records/trace.ts';
import type { Interference } from '../transport/client-port.ts';
import { Cursor, type CursorListeners, type Firing } from './cursor.ts';
import { noteFault, type Flight } from '../delivery/flight.ts';
import { Hold } from '../delivery/holds.ts';
import { after, both, type Wait } from '../delivery/lane.ts';
import { applyMessageFault, type MatchedMessage, type MessageFault } from '../delivery/message-faults.ts';
import type { Roles } from '../../protocols/roles.ts';
import type { Pipe } from '../transport/pipe.ts';
import { Bindings } from './bindings.ts';
import type { StartedFault, SystemFaults } from '../nemesis/system-faults.ts';
import { Timers } from './timers.ts';
import type { Tracer } from '../observation/tracer.ts';

/** What a step makes its message wait for. */
export interface Holdup {
  readonly until: Wait;
  /** Whether later messages pass it meanwhile. */
  readonly isOvertaken: boolean;
}

export interface InjectorParts {
  readonly nodes: readonly string[];
  /** The built-in faults if absent. */
  readonly descriptors?: readonly FaultDescriptor[];
  readonly codec: Transport;
  readonly roles: Roles;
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
  /** Those that are open. */
  readonly #holds = new Set<Hold>();
  readonly #timers = new Timers();
  readonly #operations = new Set<Promise<void>>();
  /** Its number in the trace. Undefined for the first injection. */
  readonly #tag: Cause['injection'];
  /** The system faults that have started, and have yet to take hold. */
  readonly #takingHold = new Set<Promise<void>>();
  /** By step. */
  readonly #firedMs: number[] = [];
  #isHealed = false;

  constructor(
    readonly id: number,
    private readonly injection: Injection,
    private readonly parts: InjectorParts,
    heal: CursorListeners['heal'],
  ) {
    this.#bindings = new Bindings(parts.nodes, parts.roles);
    this.#tag = id === FIRST_INJECTION ? undefined : id;
    this.cursor = new Cursor(injection, this.#bindings, {
      onFire: (firing) => void this.#carryOut(firing),
      heal,
    });
  }

  /** Whether a timer or a client operation is pending. These end by themselves, so a round waits for them. */
  get isBusy(): boolean {
    return this.cursor.isTiming || this.#operations.size > 0 || !this.#timers.isIdle;
  }

  /** Whether a time that the steps gave, or a wait that they asked for, is not yet over. */
  get isTiming(): boolean {
    return this.cursor.isPaused || !this.#timers.isIdle || this.parts.systemFaults.hasTimed(this.#tag);
  }

  /** Whether a restart, an operator's action or a client's operation is under way. */
  get isActing(): boolean {
    return this.#operations.size > 0 || !this.parts.systemFaults.isIdleIn(this.#tag);
  }

  get status(): InjectionStatus {
    const { title, sequence, repeats } = this.injection;
    const steps = sequence.map(({ times }, step) => ({
      step,
      fired: this.cursor.fired[step] ?? 0,
      times: repeats ? undefined : times,
    }));
    const holds = [...this.#holds].map(({ status }) => status);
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
      passes: this.#passesAround(step),
      firedMs: this.#firedMs[step],
    }));
  }

  #passesAround(step: number): StepOutcome['passes'] {
    const asked = repeatAround(this.injection.sequence, step);
    return asked > 1 ? { made: this.cursor.passesAround(step), asked } : undefined;
  }

  /** Waits until the steps that are due at once have fired, and their faults have taken hold. */
  async tookHold(): Promise<void> {
    while (this.cursor.isDue) await sleep(1);
    await this.#allTookHold();
  }

  /** Lets no step fire and no message wait from now on. `Injections.heal` calls it. */
  end(): void {
    this.#isHealed ||= this.status.state !== 'done';
    this.cursor.stop();
    this.#timers.finish();
  }

  /** Releases the held messages, and stops the system faults. */
  undo(): Promise<void> {
    for (const open of this.#holds) open.end('healing');
    return this.parts.systemFaults.stop(this.#tag);
  }

  /** Whether the armed step or an open hold could match this message. If not, it can skip the trigger points. */
  mayTouch({ message }: Flight): boolean {
    const when = this.cursor.armed?.when;
    return (when?.kind === 'message' && matchesContent(when, message)) || this.#holds.size > 0;
  }

  /** Fires the armed step, if it matches a message that has reached this trigger point. */
  reach(
    when: 'before' | 'after',
    action: 'send' | 'receive',
    flight: Flight,
    pipe: Pipe,
  ): Holdup | undefined {
    if (flight.drop || this.cursor.armed?.when.kind !== 'message') return undefined;
    const role = this.parts.roles.leads(action === 'send' ? flight.from : flight.to, flight.message.group)
      ? 'leader'
      : 'follower';
    const at: TriggerPoint = `${when}-${role}-${action}`;
    const firing = this.cursor.matchMessage(at, flight);
    if (!firing) return undefined;

    const matched = { flight, pipe, at, cause: this.#causeOf(firing) };
    for (const fault of firing.step.inject.filter((each) => this.#descriptorOf(each).family === 'message')) {
      applyMessageFault(fault as MessageFault, matched, { timers: this.#timers, tracer: this.parts.tracer });
      if (isKind(fault, drop) && fault.by === 'stall') this.stalled.add(pipe);
    }
    return {
      until: this.#waitOf(firing, matched),
      isOvertaken: delayOf(firing.step) > 0 && isOvertaken(at, flight.transport),
    };
  }

  /** The same for a client's request, or its response, that is about to be passed on. */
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

  /** The same for an operation on a data file, which waits as a message does. */
  reachFile(event: FileEvent): Wait {
    const firing = this.cursor.matchFile(event);
    if (!firing) return undefined;
    const { node, at, paths } = event;
    const { tracer } = this.parts;
    tracer.add({ kind: 'state', ms: tracer.now(), node, point: `${at} ${paths.join(' ')}`, source: 'file' });
    if (delayOf(firing.step) === 0) return this.#waitOf(firing);

    const record = { ...this.#causeOf(firing), fault: delay.kind, node, model: 'network' } as const;
    tracer.addFault({ ...record, phase: 'start' });
    const heldMs = tracer.now();
    return after(
      this.#waitOf(firing),
      () => void tracer.addFault({ ...record, phase: 'end', heldMs, touched: 1, unit: 'operation' }),
    );
  }

  /** Offers a message that has left its sender to the open holds. Its connection waits for all that take it. */
  offer(flight: Flight, pipe: Pipe): Wait {
    if (flight.drop) return undefined;
    let wait: Wait;
    for (const open of this.#holds) wait = both(wait, open.take(flight, pipe));
    return wait;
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
    return lastingFaults > 0 || this.isBusy || this.cursor.isHealing || this.stalled.size > 0
      ? 'in-force'
      : 'done';
  }

  /** Carries out a step. The message that fired it waits until the faults have taken hold, and then for the delays. */
  #waitOf(firing: Firing, matched?: MatchedMessage): Wait {
    const delayMs = delayOf(firing.step);
    return after(this.#carryOut(firing, matched), () =>
      delayMs > 0 ? this.#timers.wait(delayMs) : undefined,
    );
  }

  /**
   * Starts a step's faults, other than those on its message, and returns what that message must wait for. Files list
   * faults in the order in which they are to happen. So a release or a reset waits for the system faults before it in
   * its step to take hold, and a client operation for those of earlier steps too.
   */
  #carryOut(firing: Firing, matched?: MatchedMessage): Wait {
    const { index, step, isLast, wraps } = firing;
    const cause = this.#causeOf(firing);
    this.#firedMs[index] ??= this.parts.tracer.now();
    let tookHold: Wait;
    let messageWait: Wait;
    let nextStepWait: Wait;
    for (const fault of step.inject.flatMap((each) => this.#bindings.resolveIn(each))) {
      const descriptor = this.#descriptorOf(fault);
      if (isSystemFault(descriptor)) {
        const { inEffect, undone } = this.#startSystemFault(fault, cause, step);
        tookHold = both(tookHold, inEffect);
        if (fault.wait && descriptor.family !== 'plug-in') nextStepWait = both(nextStepWait, undone);
        // A load can take a second to build up, and a message kept waiting for that would be the greater fault.
        if (descriptor.family !== 'resource') messageWait = both(messageWait, inEffect);
      } else if (isKind(fault, hold)) {
        messageWait = both(messageWait, this.#startHold(fault, cause, step, matched));
      } else if (isKind(fault, reset)) {
        tookHold = after(tookHold, () => void this.#reset(fault, cause, matched));
        messageWait = both(messageWait, tookHold);
      } else if (isKind(fault, release)) {
        const holds = [...this.#holds].filter(({ fault: { name } }) => name === (fault.hold ?? name));
        void after(tookHold, () => void holds.forEach((each) => each.release(fault, index)));
      } else if (descriptor.family === 'client') {
        const ended = this.#operate(fault as ClientOperation, both(tookHold, this.#allTookHold()));
        if (fault.wait) nextStepWait = both(nextStepWait, ended);
      }
    }
    if (isLast && step.lingerMs) nextStepWait = both(nextStepWait, this.#timers.wait(step.lingerMs));
    // A repeating sequence waits for its faults to end, or each pass would add to those of the last.
    if (wraps) nextStepWait = both(nextStepWait, this.#endOfFaults());
    if (nextStepWait) this.cursor.pause(nextStepWait);
    return messageWait;
  }

  #startSystemFault(fault: Fault, cause: Cause, { when }: Step): StartedFault {
    const descriptor = this.#descriptorOf(fault);
    const model = modelAt(descriptor, when, this.parts.codec, fault);
    const started = this.parts.systemFaults.start(fault, descriptor, { ...cause, model });
    this.#takingHold.add(started.inEffect);
    void started.inEffect.then(() => this.#takingHold.delete(started.inEffect));
    return started;
  }

  #allTookHold(): Wait {
    return [...this.#takingHold].reduce<Wait>(both, undefined);
  }

  #endOfFaults(): Wait {
    const ends = [...this.#operations, ...[...this.#holds].map(({ over }) => over)];
    return ends.reduce<Wait>(both, this.parts.systemFaults.endOf(this.#tag));
  }

  #startHold(fault: HoldFault, cause: Cause, step: Step, matched?: MatchedMessage): Wait {
    const match = fault.match ?? this.#matchLike(step, matched);
    const opened: Hold = new Hold(fault, match, cause, this.parts.tracer, () => this.#holds.delete(opened));
    this.#holds.add(opened);
    // The pipeline offers a message to the holds after its send points, so at `before-*-receive` it has missed this one.
    const isArriving = matched && matched.at.endsWith('-receive') && !isDeliveredAt(matched.at);
    return isArriving && !matched.flight.drop ? opened.take(matched.flight, matched.pipe) : undefined;
  }

  /** For a hold with no match of its own: the step's match, narrowed to the node at whose trigger point it fired. */
  #matchLike({ when }: Step, matched?: MatchedMessage): Match {
    assert(when.kind === 'message' && matched, 'a hold has nothing to match');
    const { from, to } = matched.flight;
    const isSending = when.at.endsWith('-send');
    return {
      ...when,
      from: isSending || when.from !== undefined ? from : undefined,
      to: !isSending || when.to !== undefined ? to : undefined,
    };
  }

  #reset({ node, peer }: FaultOf<typeof reset>, cause: Cause, matched?: MatchedMessage): void {
    if (node === undefined) {
      assert(matched, 'a reset has no connection');
      noteFault(matched.flight, { ...cause, fault: 'reset', at: matched.at, model: 'network' });
      return matched.pipe.abort();
    }
    const { pipes, tracer } = this.parts;
    const chosen = [...pipes].filter(
      ({ source, sink }) =>
        !source.socket.destroyed && source.node === node && sink.node === (peer ?? sink.node),
    );
    for (const pipe of chosen) pipe.abort();
    const record = { ...cause, fault: 'reset', node, model: 'network' } as const;
    tracer.addFault({ ...record, phase: 'start' });
    // The calls on HTTP/2 share a socket.
    const touched = new Set(chosen.map(({ source }) => source.socket)).size;
    tracer.addFault({ ...record, phase: 'end', touched, unit: 'connection' });
  }

  #operate(operation: ClientOperation, turn: Wait): Promise<void> {
    const key = this.#bindings.keyOf(operation.key);
    const ask = (): Promise<void> => this.parts.askClient({ ...operation, key }).catch(this.parts.onError);
    const ended: Promise<void> = (turn?.then(ask) ?? ask()).then(() => void this.#operations.delete(ended));
    this.#operations.add(ended);
    return ended;
  }
}

function delayOf({ inject }: Step): number {
  return inject.reduce((sum, fault) => sum + (isKind(fault, delay) ? fault.ms : 0), 0);
}
