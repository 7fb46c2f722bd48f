import type { Copy } from '../../model/records/observations.ts';
import type { Value } from '../../workloads/register/operations.ts';

const AT_ONCE = 8;

/** Reads many keys with a request for each, and leaves out the absent ones. It stops at the first failure. */
export async function readEach(
  keys: readonly string[],
  read: (key: string) => Promise<Value>,
): Promise<Copy> {
  const copy: Record<string, number> = {};
  for (let first = 0; first < keys.length; first += AT_ONCE) {
    const batch = keys.slice(first, first + AT_ONCE).map(async (key) => [key, await read(key)] as const);
    for (const [key, value] of await Promise.all(batch)) if (value !== null) copy[key] = value;
  }
  return copy;
}
