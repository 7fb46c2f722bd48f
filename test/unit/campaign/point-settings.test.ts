import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PointTally } from '../../../campaign/fuzz/point-tally.ts';
import { logPointsOf, monitorPlanOf, weightsOf } from '../../../campaign/points.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { describePointCoverage } from '../../../report/text/verdicts.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith, ROOT } from '../../support/files.ts';

async function clusterWith(...points: string[]) {
  const text = ['x-conan:', '  points:', ...points.map((line) => `    ${line}`), ''].join('\r\n');
  const override = join(folderWith({ 'points.yml': text }), 'points.yml');
  return detectCluster(loadDeployment([join(ROOT, 'examples/etcd/cluster.yml'), override]));
}

test('x-conan declares points, and changes only what it names of the built-in ones', async () => {
  const cluster = await clusterWith(
    'leader: 0',
    'exit: { weight: "2.5" }',
    'became-leader: 7',
    "log-conflict: { log: 'clash' }",
    "compacted: { log: 'compacted \\d+$$' }",
    'client/leader: 4',
    'wal.cut: 3',
  );
  expect(weightsOf(cluster)).toMatchObject({
    ...{ leader: 0, exit: 2.5, 'became-leader': 7, 'log-conflict': 8, election: 3 },
    ...{ compacted: 1, 'client/leader': 4, 'wal.cut': 3 },
  });
  const matching = (line) =>
    logPointsOf(cluster).flatMap(({ point, pattern }) => (pattern.test(line) ? point : []));
  expect(
    ['became leader at term 2', 'clash', 'found conflict at index', 'compacted 12'].map(matching),
  ).toEqual([['became-leader'], ['log-conflict'], [], ['compacted']]);
  const { taken, declared } = monitorPlanOf(cluster, []);
  expect(declared).toEqual(['client/leader', 'wal.cut']);
  expect(taken).toEqual(expect.arrayContaining(['leader', 'exit', 'became-leader', 'compacted']));
});

test.for([
  ['a: heavy', 'expected a number from 0 to 1000000, not "heavy"'],
  ['a: -1', 'expected a number from 0'],
  ['a: .inf', 'expected a number from 0'],
  ['a:', 'a: has no value'],
  ['a: { wieght: 2 }', 'did you mean "weight"'],
  ["a: { log: '(' }", 'is not a regular expression'],
  ["a: { log: '' }", 'would match every line'],
  ["leader: { log: 'elected' }", '"leader" is a built-in point that comes from the wire'],
  ['constructor: 2', 'is reserved; a client\'s is "client/constructor"'],
  ['__proto__: 2', 'is reserved'],
  [`${'x'.repeat(101)}: 2`, "a point's name is 1 to 100 bytes"],
  ['- a', 'expected a mapping'],
])('%s is refused at its line', async ([line, cause]) => {
  const error = await clusterWith(line)
    .then(weightsOf)
    .catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'InputError', message: expect.stringContaining(cause) });
  expect(error.message).toMatch(/points\.yml:[23]/);
});

test('a campaign tells the points that it reached from the rest, in bounded space', () => {
  const tally = new PointTally(['leader', 'snapshot', 'exit']);
  tally.add({ leader: 1, undeclared: 2 });
  tally.add({ leader: 2 });
  expect(describePointCoverage(tally.coverage)).toEqual([
    '  points reached: leader (3), undeclared (2)',
    '  points never reached: snapshot, exit',
  ]);
  for (let round = 0; round < 5000; round++) tally.add({ [`made-up-${round}`]: 1 });
  tally.add({ exit: 1 });
  expect(tally.coverage.neverReached).toEqual(['snapshot']);
  expect(describePointCoverage(tally.coverage)[0]).toMatch(/ and 962 more in result\.json$/);
});
