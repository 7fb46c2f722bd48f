import { expect, test } from 'vitest';
import { pathMatcher } from '../../../../model/sequence/file.ts';
import { patternOf } from '../../../../runtime/files/server/patterns.ts';

test.for([
  ['member/wal/0000000000000000-00000000000000af.wal', 'wal/*.wal'],
  ['member/snap/db', 'snap/db'],
  ['member/snap/db.tmp.1234', 'snap/db.tmp.*'],
  ['snapshots/2-10-1700000000.tmp/state.bin', '*.tmp/state.bin'],
  ['alpha/raft.db', '*/raft.db'],
  ['deadbeef.sst', '*.sst'],
  ['tmp.kQzWpa', 'tmp.*'],
  ['CURRENT', 'CURRENT'],
  ['a [b]', 'a*b*'],
  ['', 'data'],
])('the pattern of %j is %s, which matches it', ([path, pattern]) => {
  expect(patternOf(path.split('/').filter(Boolean), 'alpha', '/var/data')).toBe(pattern);
  expect(pathMatcher(pattern)(`/var/data/${path}`.replace(/\/$/, ''))).toBe(true);
});
