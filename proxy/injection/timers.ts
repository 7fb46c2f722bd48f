/** The timers of running faults, which healing ends at once. */
export class Timers {
  readonly #pending = new Set<() => void>();
  #isFinished = false;

  get isIdle(): boolean {
    return this.#pending.size === 0;
  }

  /** Waits that long, or until `sooner` if that comes first. */
  wait(ms: number, sooner?: Promise<unknown>): Promise<void> {
    if (this.#isFinished) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.#pending.delete(finish);
        resolve();
      };
      const timer = setTimeout(finish, ms);
      this.#pending.add(finish);
      void sooner?.then(finish);
    });
  }

  /** Ends every wait, in the order in which they began. */
  hurry(): void {
    for (const finish of this.#pending) finish();
  }

  /** Ends every wait, and all later ones too. */
  finish(): void {
    this.#isFinished = true;
    this.hurry();
  }
}
