import { expect, test } from 'vitest';
import { Random } from '../../../model/random.ts';
import { LIVE_KEYS, registerGenerator } from '../../../workloads/register/index.ts';

function keysOf(ending) {
  const generator = registerGenerator('', new Random(1));
  const keys = Array.from({ length: 1200 }, () => {
    const operation = generator.next();
    generator.ended({ ...operation, ...ending });
    return operation.key;
  });
  return new Set(keys).size;
}

test('an outage retires no key, and operations that may have had an effect do', () => {
  expect(keysOf({ type: 'fail', error: 'not the leader' })).toBe(LIVE_KEYS);
  expect(keysOf({ type: 'ok' })).toBeGreaterThan(95);
  expect(keysOf({ type: 'info' })).toBeGreaterThan(95);
});
