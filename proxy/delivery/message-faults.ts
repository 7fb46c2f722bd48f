/** The faults that act on the message that fired their step. Each is decided here, and happens on the message's way. */
import type { FaultOf } from '../../faults/descriptor.ts';
import { modelOf } from '../../faults/index.ts';
import { isDeduplicated } from '../../faults/kinds/delivery.ts';
import type { delay, drop, duplicate, reorder } from '../../faults/kinds/delivery.ts';
import type { commitRewrite, indexRewrite, rejectRewrite, termRewrite } from '../../faults/kinds/rewrites.ts';
import type { Cause } from '../../model/sequence/injection.ts';
import type { Fault, MessageTrigger, TriggerPoint } from '../../model/sequence/sequence.ts';
import type { AppliedFault } from '../../model/records/trace.ts';
import { noteFault, type Flight } from './flight.ts';
import type { Pipe } from '../transport/pipe.ts';
import type { Timers } from '../injection/timers.ts';
import type { Tracer } from '../observation/tracer.ts';

type NumberRewrite = FaultOf<typeof termRewrite | typeof indexRewrite | typeof commitRewrite>;

export type MessageFault =
  | FaultOf<typeof delay | typeof drop | typeof duplicate | typeof reorder | typeof rejectRewrite>
  | NumberRewrite;

/** A message at the point where it fired a step. */
export interface MatchedMessage {
  readonly flight: Flight;
  readonly pipe: Pipe;
  readonly at: TriggerPoint;
  readonly cause: Cause;
}

/** A step waits for a message on which it can do all that it says. Only a term rewrite also fires on a message with no term. */
export function canActOn(fault: Fault, when: MessageTrigger, { frame, message, transport }: Flight): boolean {
  switch (fault.kind) {
    case 'duplicate':
      // Doubling a proposal is a forgery, which a step has to ask for by name.
      return (frame.isRepeatable ?? false) && (when.message !== undefined || isDeduplicated(message.class));
    case 'reorder':
      return transport.allowsOvertaking;
    case 'index':
    case 'commit':
    case 'reject':
      return message.neutral?.[fault.kind] !== undefined;
    default:
      return true;
  }
}

export function applyMessageFault(
  fault: MessageFault,
  { flight, pipe, at, cause }: MatchedMessage,
  { timers, tracer }: { readonly timers: Timers; readonly tracer: Tracer },
): void {
  const model = modelOf(fault, { kind: 'message', at, message: flight.message.class }, flight.transport);
  const note = (details: Partial<AppliedFault>): AppliedFault =>
    noteFault(flight, { ...cause, fault: fault.kind, at, model, ...details });
  switch (fault.kind) {
    case 'delay':
      return void note({ delayMs: fault.ms });
    case 'drop':
      flight.drop = fault.by ?? 'by-codec';
      return void note({ by: fault.by });
    case 'duplicate': {
      const applied = note({ delayMs: fault.ms });
      return void (flight.duplicates ??= []).push({
        wait: () => (fault.ms > 0 ? timers.wait(fault.ms) : undefined),
        onDelivered: () => (applied.deliveredMs = tracer.now()),
      });
    }
    case 'reorder': {
      const applied = note({ overtakenBy: 0 });
      return void (flight.overtakableWaits ??= []).push(() => letPass(fault, flight, pipe, applied, timers));
    }
    case 'reject':
      flight.rewrite = { ...flight.rewrite, reject: fault.value };
      return void note({ reject: fault.value });
    default: {
      const value = rewrittenValue(fault, flight);
      if (value === undefined) return;
      flight.rewrite = { ...flight.rewrite, [fault.kind]: value };
      return void note({ [fault.kind]: String(value) });
    }
  }
}

/** Waits until enough later messages are delivered. It goes on counting those that slip by before its own turn. */
function letPass(
  { behind, forMs }: FaultOf<typeof reorder>,
  flight: Flight,
  pipe: Pipe,
  applied: AppliedFault,
  timers: Timers,
): Promise<void> {
  let passed = 0;
  const overtaken = new Promise<void>((resolve) =>
    pipe.watchUntilTurnOf(flight, ({ record }) => {
      if (record.id > flight.record.id) applied.overtakenBy = ++passed;
      if (passed === behind) resolve();
    }),
  );
  return timers.wait(forMs, overtaken);
}

function rewrittenValue(
  { kind, change, amount }: NumberRewrite,
  { message, rewrite }: Flight,
): bigint | undefined {
  const current = rewrite?.[kind] ?? (kind === 'term' ? message.term : message.neutral?.[kind]);
  if (current === undefined) return undefined;
  return BigInt.asUintN(64, BigInt(amount) + (change === 'add' ? current : 0n));
}
