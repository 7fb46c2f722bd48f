/** Holds keep what matches until a later step releases it. None has a timer, so none keeps a round from ending. */
import { isDeduplicated } from '../../faults/kinds/delivery.ts';
import { endsHold, modelOfHold, type HoldFault, type Release } from '../../faults/kinds/hold.ts';
import { aborted } from '../../model/abort.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { Cause, FaultInForce } from '../../model/sequence/injection.ts';
import { isOfKind, matchesContent, type Match } from '../../model/sequence/match.ts';
import type { AppliedFault } from '../../model/records/trace.ts';
import { noteFault, type Flight } from './flight.ts';
import type { Wait } from './lane.ts';
import type { Pipe } from '../transport/pipe.ts';
import type { Tracer } from '../observation/tracer.ts';

/** The trace waits in memory behind a held message. Beyond this many records, the hold gives way. */
export const MOST_WAITING_RECORDS = 100_000;

interface Held {
  readonly flight: Flight;
  readonly pipe: Pipe;
  readonly applied: AppliedFault;
  readonly letGo: () => void;
}

/** What a partial release has yet to let through. It also covers messages that are still to come. */
interface Allowance extends Pick<Release, 'through'> {
  readonly step: number;
  count: number;
}

export class Hold {
  /** In the order in which they were sent, across connections. */
  #held: Held[] = [];
  readonly #pipes = new WeakSet<Pipe>();
  readonly #allowances: Allowance[] = [];
  #touched = 0;
  /** When it took its first message. */
  #heldMs: number | undefined;
  readonly #ending = new AbortController();
  readonly over = aborted(this.#ending.signal);

  /** `match` names members, not roles. */
  constructor(
    readonly fault: HoldFault,
    private readonly match: Match,
    private readonly cause: Cause,
    private readonly tracer: Tracer,
    private readonly onEnd: () => void,
  ) {
    this.#record('start');
  }

  get isOver(): boolean {
    return this.#ending.signal.aborted;
  }

  get status(): FaultInForce {
    const { step } = this.cause;
    return { step, fault: 'hold', node: this.#node, touched: this.#touched, unit: 'message' };
  }

  /** Takes a message if it matches. Returns what its whole connection must then wait for. */
  take(flight: Flight, pipe: Pipe): Wait {
    const { from = flight.from, to = flight.to } = this.match;
    if (this.#held.length > 0 && this.tracer.backlog > MOST_WAITING_RECORDS) this.end('overflow');
    if (this.isOver || from !== flight.from || to !== flight.to) return undefined;
    if (!matchesContent(this.match, flight.message)) return undefined;
    const { copies, overtake } = this.fault;
    if (copies && !(flight.frame.isRepeatable && isDeduplicated(flight.message.class))) return undefined;
    if (!this.#pipes.has(pipe)) this.#forgetClosed();
    this.#pipes.add(pipe);

    const isOvertaken = overtake && flight.transport.allowsOvertaking;
    const model = modelOfHold({ overtake: isOvertaken, copies });
    const applied = noteFault(flight, { ...this.cause, fault: 'hold', model });
    const released = new Promise<void>((letGo) => this.#held.push({ flight, pipe, applied, letGo }));
    this.#touched++;
    this.#heldMs ??= this.tracer.now();
    this.#spendAllowances();
    const wait = (): Wait => released;
    const onDelivered = (): void => void (applied.deliveredMs = this.tracer.now());
    if (copies) return void (flight.duplicates ??= []).push({ wait, onDelivered });
    return isOvertaken ? void (flight.overtakableWaits ??= []).push(wait) : released;
  }

  release(release: Release, step: number): void {
    if (endsHold(release)) return this.end('release', step);
    this.#allowances.push({ step, count: release.count ?? Infinity, through: release.through });
    this.#forgetClosed();
    this.#spendAllowances();
  }

  end(cause: FaultEffect['cause'], step?: number): void {
    if (this.isOver) return;
    this.#ending.abort();
    this.onEnd();
    this.#record('end', { touched: this.#touched, unit: 'message', cause });
    for (const held of this.#held.splice(0)) letGo(held, step);
  }

  #spendAllowances(): void {
    for (;;) {
      const [allowance] = this.#allowances;
      const held = allowance && this.#held.shift();
      if (!held) return;
      letGo(held, allowance.step);
      const isLast = allowance.through !== undefined && isOfKind(held.flight.message, allowance.through);
      if (isLast || --allowance.count === 0) this.#allowances.shift();
    }
  }

  /** A sender that gives up on a connection dials another, and what the old one held can never arrive. */
  #forgetClosed(): void {
    for (const held of this.#held) if (!held.pipe.isOpen) letGo(held);
    this.#held = this.#held.filter(({ pipe }) => pipe.isOpen);
  }

  get #node(): string | undefined {
    return this.match.from ?? this.match.to;
  }

  #record(phase: 'start' | 'end', effect?: FaultEffect): void {
    const model = modelOfHold(this.fault);
    this.tracer.addFault({
      ...this.cause,
      fault: 'hold',
      phase,
      node: this.#node,
      model,
      heldMs: this.#heldMs,
      ...effect,
    });
  }
}

function letGo(held: Held, step?: number): void {
  held.applied.releasedBy = step;
  held.letGo();
}
