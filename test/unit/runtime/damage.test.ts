import { describe, expect, test } from 'vitest';
import { chooseDamage, type DataFile } from '../../../runtime/nemeses/data/damage.ts';

const LOG: DataFile = {
  path: '/data/wal/0.wal',
  size: 64_000_000,
  written: [
    [0, 3],
    [2048, 2050],
  ],
};
const SPARE_LOG: DataFile = { path: '/data/wal/0.tmp', size: 64_000_000, written: [] };
const STORE: DataFile = { path: '/data/snap/db', size: 100, written: [[0, 100]] };
const LOCK: DataFile = { path: '/data/lock', size: 0, written: [] };
const FILES = [LOG, SPARE_LOG, STORE, LOCK];

const SEEDS = Array.from({ length: 100 }, (_, seed) => seed);

function chosen(change: object, field: string) {
  return new Set(SEEDS.map((seed) => chooseDamage(FILES, { change: 'flip-bit', seed, ...change })?.[field]));
}

describe('the file', () => {
  test('is one with something written in it', () => {
    expect(chosen({}, 'path')).toEqual(new Set([LOG.path, STORE.path]));
  });

  test('is all zeros only if no other matches', () => {
    expect(chosen({ path: 'wal/*' }, 'path')).toEqual(new Set([LOG.path]));
    expect(chosen({ path: '*.tmp' }, 'path')).toEqual(new Set([SPARE_LOG.path]));
  });

  test('is none if only an empty one matches, or none reaches the offset', () => {
    expect(chosen({ path: 'lock' }, 'path')).toEqual(new Set([undefined]));
    expect(chosen({ path: 'db', offset: 100 }, 'path')).toEqual(new Set([undefined]));
  });

  test('does not depend on the order of the listing', () => {
    for (const seed of SEEDS) {
      const change = { change: 'cut-tail', seed } as const;
      expect(chooseDamage(FILES.toReversed(), change)).toEqual(chooseDamage(FILES, change));
    }
  });
});

describe('a flipped bit', () => {
  test('may be any bit of any written byte, and of no other', () => {
    expect(chosen({ path: '*.wal' }, 'offset')).toEqual(new Set([0, 1, 2, 2048, 2049]));
    expect(chosen({}, 'bit')).toEqual(new Set([0, 1, 2, 3, 4, 5, 6, 7]));
  });

  test('is at the offset that is given', () => {
    expect(chosen({ offset: 1000 }, 'offset')).toEqual(new Set([1000]));
  });
});

describe('a cut', () => {
  const cut = { change: 'cut-tail', path: '*.wal' };

  test('counts from the end of what was written, and takes at most all', () => {
    expect(chosen({ ...cut, bytes: 10 }, 'size')).toEqual(new Set([2040]));
    expect(chosen({ ...cut, bytes: 5000 }, 'size')).toEqual(new Set([0]));
  });

  test('of a drawn length always takes a written byte', () => {
    const sizes = [...chosen(cut, 'size')];
    expect(sizes.length).toBeGreaterThan(10);
    expect(sizes.filter((size) => size < 0 || size >= 2050)).toEqual([]);
  });
});
