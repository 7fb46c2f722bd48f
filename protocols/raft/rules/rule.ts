/** What the six rules have in common. */
import QuickLRU from 'quick-lru';
import type { MessageClass } from '../../../model/message.ts';
import type { MessageRecord } from '../../../model/records/trace.ts';
import type { Violation } from '../../../checker/oracle.ts';

/** A message whose sender holds its term. It comes without its entries, so that a rule can keep it as evidence. */
export type Sent = Omit<MessageRecord, 'log'> & { readonly term: string };

export type Entry = NonNullable<MessageRecord['log']>[number];

/** A rule is told of sendings and deliveries in the order of the trace's clock. */
export interface Rule {
  sent(message: Sent, entries: readonly Entry[]): Violation | undefined;
  delivered?(message: Sent): void;
  /** The node has lost its data, and with that all that it had promised. */
  forget?(node: string): void;
}

const MOST_REMEMBERED = 10_000;

/** A map that forgets what was used longest ago. That can hide a violation, but never makes one. */
export class Memory<Value> extends QuickLRU<string, Value> {
  constructor() {
    super({ maxSize: MOST_REMEMBERED });
  }
}

export function forgetSender(memory: Memory<Sent>, node: string): void {
  for (const [key, { from }] of [...memory]) if (from === node) memory.delete(key);
}

/** Every key starts with the message's group, since each group has terms and a log of its own. */
export function keyOf({ group }: Sent, ...parts: readonly (string | number | bigint)[]): string {
  let key = group;
  for (const part of parts) key += ` ${part}`;
  return key;
}

export function isAppend(kind: MessageClass): boolean {
  return kind === 'append' || kind === 'empty-append';
}

export function isBelow(number: string, than: string): boolean {
  return number !== than && BigInt(number) < BigInt(than);
}
