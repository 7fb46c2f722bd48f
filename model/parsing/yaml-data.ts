/** Looking into parsed data whose shape no schema has checked. */

export function at(data: unknown, ...path: readonly string[]): unknown {
  return path.reduce((outer, key) => entriesOf(outer).find(([name]) => name === key)?.[1], data);
}

export function valuesOf(data: unknown): unknown[] {
  return entriesOf(data).map(([, value]) => value);
}

/** Every key at any depth, with its value. A list's keys are its indexes. */
export function allEntriesOf(data: unknown): [key: string, value: unknown][] {
  return entriesOf(data).flatMap((entry) => [entry, ...allEntriesOf(entry[1])]);
}

export function textsIn(data: unknown): string[] {
  return typeof data === 'string' ? [data] : valuesOf(data).flatMap(textsIn);
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

function entriesOf(data: unknown): [string, unknown][] {
  return typeof data === 'object' && data !== null ? Object.entries(data) : [];
}
