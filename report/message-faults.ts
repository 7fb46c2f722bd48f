import { findBuiltin } from '../faults/index.ts';
import { stepName } from '../model/sequence/injection.ts';
import type { AppliedFault, MessageRecord, RequestRecord } from '../model/records/trace.ts';

/** A hold may take thousands of messages, and has lines of its own for its start and end. */
export function describeMessageFaults(record: MessageRecord): string[] {
  const { type, from, to, faults = [] } = record;
  return faults
    .filter(({ fault }) => fault !== 'hold')
    .map(
      (applied) =>
        `${stepName(applied)}: ${applied.fault}${detailOf(applied, record)} on ${type} from ${from} to ${to}`,
    );
}

export function describeRequestFaults({ kind, method, path, node, faults = [] }: RequestRecord): string[] {
  const what =
    kind === 'request' ? `${method} ${path} to ${node}` : `${node}'s response to ${method} ${path}`;
  return faults.map((applied) => `${stepName(applied)}: ${applied.fault}${detailOf(applied, {})} on ${what}`);
}

export function detailOf(applied: AppliedFault, { term }: Pick<MessageRecord, 'term'>): string {
  const detail = findBuiltin(applied.fault)?.detail?.(applied, term);
  return detail === undefined ? '' : ` ${detail}`;
}
