import { tcpCodec } from '../codecs/tcp/index.ts';
import { clock } from '../faults/kinds/clock.ts';
import { touchedNothing, type FaultRecord, type FaultSubject } from '../model/records/fault-record.ts';
import type { FaultOutcome, Observations, Period } from '../model/records/observations.ts';
import { isStronger, type FaultModel } from '../model/sequence/sequence.ts';
import type { AppliedFault, TraceRecord } from '../model/records/trace.ts';
import type { Invariants } from './invariants.ts';

type FromTrace = Required<
  Pick<Observations, 'brokenRules' | 'model' | 'hadFaults' | 'traffic' | 'faults' | 'shiftedClocks'>
>;

/** Reads a trace, live or saved, one record at a time, and keeps only what the oracles need. */
export class TraceDigest {
  readonly #faults = new Map<string, FaultOutcome>();
  readonly #senders = new Set<string>();
  readonly #shiftedClocks: Period[] = [];
  #shiftsInForce = 0;
  #model: FaultModel = 'network';
  #hadFaults = false;
  #messages = 0;
  #unread = 0;

  constructor(private readonly invariants: readonly Invariants[]) {}

  add(record: TraceRecord): void {
    for (const rules of this.invariants) rules.add(record);
    if (record.kind === 'state') return;
    if (record.kind === 'fault') {
      const { step, injection, fault, node, phase, model, heldMs, ms, detail } = record;
      const hasTouched = phase === 'end' && !touchedNothing(record);
      if (fault === clock.kind) this.#noteShift(record);
      // A hold's model is in the records of the messages that it took.
      if (hasTouched && fault !== 'hold' && isStronger(model, this.#model)) this.#model = model;
      const subject = { step, injection, fault, node };
      return hasTouched ? this.#note(subject, heldMs ?? ms) : this.#note(subject, undefined, detail);
    }
    for (const applied of record.faults ?? []) {
      const { step, injection, fault, model } = applied;
      if (isStronger(model, this.#model)) this.#model = model;
      // A hold has records of its own.
      if (fault !== 'hold') this.#note({ step, injection, fault }, isInVain(applied) ? undefined : record.ms);
    }
    if (record.kind !== 'message') return;
    this.#messages++;
    if (tcpCodec.nativeTypes.includes(record.type) || record.fields.unread === true) this.#unread++;
    this.#senders.add(record.from);
  }

  observations(): FromTrace {
    return {
      brokenRules: this.invariants.flatMap(({ violations }) => violations),
      model: this.#model,
      hadFaults: this.#hadFaults,
      traffic: { messages: this.#messages, unread: this.#unread, senders: [...this.#senders] },
      faults: [...this.#faults.values()],
      shiftedClocks: [...this.#shiftedClocks],
    };
  }

  /** Shifts that overlap make one period, which has no end until the last of them has. */
  #noteShift({ phase, ms }: FaultRecord): void {
    const fromMs = (this.#shiftsInForce > 0 ? this.#shiftedClocks.pop()?.fromMs : undefined) ?? ms;
    this.#shiftsInForce += phase === 'start' ? 1 : -1;
    this.#shiftedClocks.push({ fromMs, toMs: this.#shiftsInForce > 0 ? Infinity : ms });
  }

  #note(subject: FaultSubject, touchedMs: number | undefined, detail?: string): void {
    const key = Object.values(subject).join();
    this.#hadFaults = true;
    this.#faults.set(key, { ...subject, detail, touchedMs: this.#faults.get(key)?.touchedMs ?? touchedMs });
  }
}

function isInVain({ fault, deliveredMs, overtakenBy }: AppliedFault): boolean {
  return (fault === 'duplicate' && deliveredMs === undefined) || overtakenBy === 0;
}
