/** The map's value for the key. If it has none yet, one is computed and stored. */
export function getOrInsert<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  compute: () => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = compute()));
  return value;
}
