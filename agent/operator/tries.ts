import { setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../../model/abort.ts';
import { messageOf } from '../../model/errors.ts';
import type { Operator, Seat } from '../../targets/operator.ts';
import type { Operators } from './operators.ts';

const PAUSE_MS = 100;

/** A change that will not be made. Its message says why. */
export class GivenUp extends Error {}

/** Asks the voters in turn until one does what is wanted. */
export class Tries {
  #obstacle = 'no member answered';

  constructor(
    private readonly operators: Operators,
    /** The likeliest to succeed first. */
    private readonly voters: () => readonly string[],
    private readonly signal: AbortSignal,
  ) {}

  /** Throws `GivenUp` once the signal has aborted. `between` runs after each round of the voters. */
  async until<Answer>(
    attempt: (operator: Operator) => Promise<Answer>,
    between?: () => Promise<unknown>,
  ): Promise<Answer> {
    for (;;) {
      for (const [index, node] of this.voters().entries()) {
        try {
          return await this.once(node, attempt);
        } catch (error) {
          if (this.signal.aborted) throw new GivenUp(`given up: ${this.#obstacle}`);
          // The others often say no more than that they do not lead.
          if (index === 0) this.#obstacle = messageOf(error);
        }
      }
      await between?.();
      await sleep(PAUSE_MS);
    }
  }

  async once<Answer>(node: string, attempt: (operator: Operator) => Promise<Answer>): Promise<Answer> {
    const { operators, signal } = this;
    const operator = await unlessAborted(operators.of(node), signal);
    return unlessAborted(attempt(operator), signal);
  }

  list(): Promise<Seat[]> {
    return this.until(listOf);
  }
}

export function listOf(operator: Operator): Promise<Seat[]> {
  return operator.listMembers?.() ?? Promise.reject(new Error('the operator has no listMembers'));
}

export async function seatOf(node: string, operator: Operator): Promise<Seat | undefined> {
  return (await listOf(operator)).find((seat) => seat.node === node);
}
