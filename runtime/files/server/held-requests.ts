/**
 * A thread cannot die while we owe it an answer, and the kernel does not tell us that it was killed. So we look, which
 * serves for every cause: a fault, a crash of another thread, or the end of the round.
 */
import { fieldOf } from '../../host/process-table.ts';

const POLL_MS = 5;

/** In a mask of signals. */
const SIGKILL = 1n << 8n;

function isKilled(thread: number): boolean {
  const pending = fieldOf(thread, 'status', 'SigPnd');
  return pending !== undefined && (BigInt(`0x${pending}`) & SIGKILL) !== 0n;
}

export class HeldRequests {
  readonly #checks = new Set<() => void>();
  #timer: NodeJS.Timeout | undefined;

  /** Calls `onEnd` once `mayGoOn` holds or the thread is killed. */
  hold(thread: number, mayGoOn: () => boolean, onEnd: (isAlive: boolean) => void): void {
    const check = (): void => {
      const isAlive = !isKilled(thread);
      if (isAlive && !mayGoOn()) return;
      this.#checks.delete(check);
      onEnd(isAlive);
    };
    this.#checks.add(check);
    this.#timer ??= setInterval(() => this.check(), POLL_MS);
  }

  /** For when a condition may have come to hold. */
  check(): void {
    for (const check of [...this.#checks]) check();
    if (this.#checks.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
