import type { Message } from '../model/message.ts';
import { isSystemFault } from '../model/sequence.ts';
import type { Sequence, Step, TriggerPoint } from '../model/sequence.ts';
import { nodesOf } from '../model/system-faults.ts';
import type { Roles } from './roles.ts';

export interface Firing {
  readonly index: number;
  readonly step: Step;
}

export interface Passing {
  readonly from: string;
  readonly to: string;
  readonly message: Message;
}

/** Walks the steps of a sequence: one is armed at a time, and fires on its next matches. */
export class Cursor {
  /** How often each step has fired. */
  readonly fired: number[];
  #index = 0;
  #isStopped = false;
  #timer: NodeJS.Timeout | undefined;
  #isOverdue = false;

  constructor(
    private readonly sequence: Sequence,
    private readonly roles: Roles,
    /** Called for the steps that fire without a message. */
    private readonly onFire: (firing: Firing) => void,
  ) {
    this.fired = sequence.map(() => 0);
    roles.bindFollowers();
    this.#arm();
  }

  get armed(): Step | undefined {
    return this.#isStopped ? undefined : this.sequence[this.#index];
  }

  /** Whether the armed step waits for its time to come. */
  get isTiming(): boolean {
    return this.armed?.when.kind === 'after' && !this.#isOverdue;
  }

  matchMessage(at: TriggerPoint, { from, to, message }: Passing): Firing | undefined {
    const when = this.armed?.when;
    const matches =
      when?.kind === 'message' &&
      when.at === at &&
      (when.message === undefined || when.message === message.class || when.message === message.type) &&
      (when.from === undefined || this.roles.resolve(when.from) === from) &&
      (when.to === undefined || this.roles.resolve(when.to) === to);
    return matches ? this.#fire() : undefined;
  }

  noteStateChange(point: string): void {
    this.roles.bindFollowers();
    const when = this.armed?.when;
    if (this.#isOverdue || (when?.kind === 'event' && when.event === point)) this.#fireAlone();
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  #fire(): Firing | undefined {
    const step = this.armed;
    // Under `up` the cursor starts before the first election, and a fault on a role must wait for that.
    if (
      !step ||
      step.inject
        .filter(isSystemFault)
        .flatMap(nodesOf)
        .some((node) => this.roles.isPending(node))
    ) {
      return undefined;
    }
    const index = this.#index;
    const fired = (this.fired[index] ?? 0) + 1;
    this.fired[index] = fired;
    if (fired === step.times) this.#index++;
    this.#arm();
    return { index, step };
  }

  #fireAlone(): void {
    const firing = this.#fire();
    if (firing) this.onFire(firing);
  }

  #arm(): void {
    this.#isOverdue = false;
    const when = this.armed?.when;
    if (when?.kind !== 'after') return;
    this.#timer = setTimeout(() => {
      this.#isOverdue = true;
      this.#fireAlone();
    }, when.ms);
  }
}
