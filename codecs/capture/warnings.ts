/** What keeps parts of a capture from being read. A busy host has thousands of connections, so repeats are counted. */
const MOST_OF_A_KIND = 3;

export class Warnings {
  readonly #counts = new Map<string, number>();

  constructor(private readonly warn: (warning: string) => void) {}

  /** `kind` heads the count of those that are not told. */
  add(kind: string, warning: string): void {
    const count = (this.#counts.get(kind) ?? 0) + 1;
    this.#counts.set(kind, count);
    if (count <= MOST_OF_A_KIND) this.warn(warning);
  }

  end(): void {
    for (const [kind, count] of this.#counts) {
      if (count > MOST_OF_A_KIND) this.warn(`${kind}: ${count} in all`);
    }
  }
}
