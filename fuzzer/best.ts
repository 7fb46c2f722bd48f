/** The item with the highest score. Each is scored once, so the score may be a random draw. */
export function best<Item>(items: readonly Item[], scoreOf: (item: Item) => number): Item {
  const scored = items.map((item) => ({ item, score: scoreOf(item) }));
  return scored.reduce((leader, next) => (next.score > leader.score ? next : leader)).item;
}
