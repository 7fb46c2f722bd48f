// The writes of steps share the workload's prefix, so a watcher sees them too.
import { expect, test } from 'vitest';
import { runCheck } from '../../support/judge.ts';

const key = 'data/step-x';
const call = (process, operation, type) => [
  { process, type: 'invoke', ...operation },
  { process, type, ...operation },
];

test.for([
  ['ok', []],
  ['info', []],
  ['fail', ['watch-unwritten']],
])('a watch that shows a write, and a cas that ended in %s, gives %j', ([type, checks]) => {
  const changes = [1, 2].map((value) => ({ revision: value + 1, key, value }));
  const history = [
    ...call(1, { f: 'write', key, value: 1 }, 'ok'),
    ...call(2, { f: 'cas', key, value: [1, 2] }, type),
    ...call(3, { f: 'watch', key: 'data/', value: { from: 1, changes } }, 'ok'),
  ];
  expect(runCheck('watches', { history }).map(({ check }) => check)).toEqual(checks);
});
