/** Something to wait for, or nothing. Most messages wait for nothing, and then pass without a promise being made. */
export type Wait = Promise<unknown> | undefined;

export function after(wait: Wait, next: () => Wait): Wait {
  return wait ? wait.then(next) : next();
}

export function both(first: Wait, second: Wait): Wait {
  return first && second ? Promise.all([first, second]) : (first ?? second);
}

/** Runs tasks one after another. A task that returns something to wait for holds up all behind it. */
export class Lane {
  readonly #tasks: (() => Wait)[] = [];
  #isBusy = false;

  get isIdle(): boolean {
    return !this.#isBusy;
  }

  run(task: () => Wait): void {
    if (this.#isBusy) this.#tasks.push(task);
    else this.#drain(task);
  }

  #drain(first = this.#tasks.shift()): void {
    this.#isBusy = true;
    for (let task = first; task; task = this.#tasks.shift()) {
      const wait = task();
      if (wait) {
        void wait.then(() => this.#drain());
        return;
      }
    }
    this.#isBusy = false;
  }
}
