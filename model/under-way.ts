/** A trace lists messages as they were sent. This gives them back in the order in which they arrived. */
export class UnderWay<Message> {
  /** The soonest last. */
  readonly #waiting: { readonly message: Message; readonly dueMs: number }[] = [];

  constructor(private readonly deliver: (message: Message, ms: number) => void) {}

  add(message: Message, dueMs: number): void {
    const place = this.#waiting.findLastIndex((other) => other.dueMs > dueMs) + 1;
    this.#waiting.splice(place, 0, { message, dueMs });
  }

  deliverUntil(ms: number): void {
    for (let next = this.#waiting.at(-1); next && next.dueMs <= ms; next = this.#waiting.at(-1)) {
      this.#waiting.pop();
      this.deliver(next.message, next.dueMs);
    }
  }
}
