import { aborted } from '../../model/abort.ts';

/** The time from a system fault's start until it is to be undone. */
export class FaultLifetime {
  readonly #takingEffect = new AbortController();
  readonly #ending = new AbortController();
  /** Resolves once the fault has taken hold. */
  readonly inEffect = aborted(this.#takingEffect.signal);
  /** Resolves when the fault is to end: after its time, by a later step, or by healing. */
  readonly over = aborted(this.#ending.signal);
  /** Aborts at that same time. */
  readonly signal: AbortSignal = this.#ending.signal;
  /** When the fault began to last, on the trace's clock. */
  heldMs: number | undefined;

  constructor(
    private readonly forMs: number | undefined,
    private readonly now: () => number,
  ) {}

  /** Whether the fault only waits for something else to end it. */
  get isOpenEnded(): boolean {
    return this.heldMs !== undefined && this.forMs === undefined && !this.isOver;
  }

  get isOver(): boolean {
    return this.#ending.signal.aborted;
  }

  tookHold(): void {
    this.#takingEffect.abort();
  }

  /** Says that the fault has taken hold, and waits until it is over. Its time counts from here. */
  async awaitEnd(): Promise<void> {
    this.tookHold();
    this.heldMs = this.now();
    const timer = this.forMs === undefined ? undefined : setTimeout(() => this.end(), this.forMs);
    await this.over;
    clearTimeout(timer);
  }

  end(): void {
    this.#ending.abort();
  }
}
