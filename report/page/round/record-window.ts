/** Keeps at most so many items of a stream in time order: those up to a little past `aroundMs`, or else the last. */
export class RecordWindow<Item> {
  #items: Item[] = [];
  #past = 0;
  /** How many it was offered. */
  total = 0;

  constructor(
    private readonly most: number,
    private readonly aroundMs: number,
  ) {}

  add(item: Item, ms: number): void {
    this.total++;
    if (ms > this.aroundMs && ++this.#past > this.most / 10 && this.#items.length >= this.most) return;
    // Dropping a tenth at a time keeps the copying rare.
    if (this.#items.push(item) > this.most * 1.1) this.#items = this.items;
  }

  get items(): Item[] {
    return this.#items.slice(-this.most);
  }

  get isWhole(): boolean {
    return this.total <= this.most;
  }
}
