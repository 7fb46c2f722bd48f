/** The value under a key. If there is none yet, `fresh` is put there. */
export function getOrInsert<Key, Value>(map: Map<Key, Value>, key: Key, fresh: NoInfer<Value>): Value {
  const value = map.get(key) ?? fresh;
  map.set(key, value);
  return value;
}
