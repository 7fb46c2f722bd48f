/** Short ways to write a step. */
import type { Fault, Step, Trigger } from '../../model/sequence/sequence.ts';

export function at(when: Trigger, ...inject: Fault[]): Step {
  return { when, times: 1, inject };
}

export function after(ms: number, ...inject: Fault[]): Step {
  return at({ kind: 'after', ms }, ...inject);
}

/** `as` keeps the node whose state changed. */
export function on(event: string, as: string, ...inject: Fault[]): Step {
  return at({ kind: 'event', event, as }, ...inject);
}

export function release(hold: string): Fault {
  return { kind: 'release', hold };
}
