// JUnit files and folders of findings, as far as they need no cluster.
import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { findingsIn } from '../../../campaign/findings/suite.ts';
import { sumOfBases } from '../../../model/records/basis.ts';
import { JunitFile } from '../../../report/junit/file.ts';
import { cli } from '../../support/cli.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { HOSTILE, STEERS_A_TERMINAL } from '../../support/hostile.ts';
import { readJunit } from '../../support/junit.ts';
import { needRuntime } from '../../support/needs.ts';

const CAMPAIGN = {
  kind: 'campaign',
  verdict: 'pass',
  rounds: { pass: 3, fail: 0, unknown: 1 },
  basis: sumOfBases([]),
  refusing: [],
  faultModel: 'protocol',
  durationMs: 9000,
  findings: [],
  known: [],
  points: { reached: {}, neverReached: [] },
  out: 'out',
};
const PANIC = {
  oracle: 'unexpected-output',
  check: 'panic',
  model: 'forged',
  summary: 'n1 crashed: panic: at 17',
};
const GROUP = { ...PANIC, also: [], hits: 2, round: 1, steps: 1, file: 'out/findings/0001-panic.yml' };

function written(context, events, outcome) {
  const path = join(folderWith(), 'reports/junit.xml');
  const file = new JunitFile(path);
  for (const event of events) file.add(event);
  if (outcome) file.end(outcome);
  return { ...readJunit(context, path), raw: readFileSync(path, 'utf8') };
}

test('a campaign is one passing case, or a failing one for each finding', (context) => {
  expect(written(context, [CAMPAIGN], CAMPAIGN)).toMatchObject({
    tests: '1',
    failures: '0',
    errors: '0',
    cases: [
      { classname: 'conan-proxy.fuzz', element: 'system-out', text: expect.stringContaining('3 passed') },
    ],
  });
  const findings = [
    GROUP,
    { ...GROUP, oracle: 'inconsistency', check: 'lost-write' },
    { ...GROUP, round: 2 },
  ];
  const { failures, cases } = written(context, [{ ...CAMPAIGN, verdict: 'fail', findings }], {
    verdict: 'fail',
  });
  expect([failures, cases.map(({ name }) => name)]).toEqual([
    '3',
    [
      'unexpected-output/panic: panic: at #',
      'inconsistency/lost-write',
      'unexpected-output/panic: panic: at # (2)',
    ],
  ]);
  expect(cases[0].text).toContain('conan-proxy replay out/findings/0001-panic.yml');
});

test('a command that was killed, or that ended worse than its cases, does not pass', (context) => {
  expect(written(context, [CAMPAIGN]).cases).toMatchObject([
    { element: 'system-out' },
    { element: 'error', message: 'conan-proxy did not finish' },
  ]);
  expect(written(context, [], { verdict: 'fail' })).toMatchObject({ tests: '1', failures: '1' });
});

test('text from a node stays text, and what XML forbids is spelt out', (context) => {
  const summary = `${HOSTILE}\n\ud800 \u{1f600} &nbsp; &#0;`;
  const event = { ...CAMPAIGN, verdict: 'fail', findings: [{ ...GROUP, summary }] };
  const { cases, raw } = written(context, [event], event);
  const spelt =
    '</script><img src=x onerror="alert(1)">]]>&amp; \\x1b]0;title\\x07\\x1b[2J\\x9b31m\\u202e \\x00\\x08\\ufffe\\uffff end\n\\ud800 \u{1f600} &nbsp; &#0;';
  expect(cases).toMatchObject([{ message: spelt, text: expect.stringContaining(spelt), inner: 0 }]);
  expect(raw).not.toMatch(STEERS_A_TERMINAL);
});

const historyReading = (value) =>
  [
    { process: 1, type: 'invoke', f: 'write', key: 'k', value: 1 },
    { process: 1, type: 'ok', f: 'write', key: 'k', value: 1 },
    { process: 2, type: 'invoke', f: 'read', key: 'k', value: null },
    { process: 2, type: 'ok', f: 'read', key: 'k', value },
  ]
    .map((event) => JSON.stringify(event))
    .join('\n');

test.for([
  ['good', 0, { name: 'good', element: 'system-out' }],
  ['bad', 1, { name: 'bad', element: 'failure', type: 'inconsistency/linearizability' }],
  ['gone', 2, { element: 'error', message: 'gone: no such file' }],
  ['empty', 3, { element: 'error', message: expect.stringContaining('nothing to judge') }],
])(
  'check %s replaces an earlier file with what its exit code says',
  async ([file, status, expected], context) => {
    const histories = { good: historyReading(1), bad: historyReading(2), empty: '' };
    const cwd = folderWith({ ...histories, 'junit.xml': '<testsuites/>' });
    expect((await cli(['check', file, '--junit', 'junit.xml'], { cwd })).status).toBe(status);
    expect(readJunit(context, join(cwd, 'junit.xml')).cases).toMatchObject([expected]);
  },
);

test('--junit overwrites no file of another kind', async () => {
  const cwd = folderWith({ 'a.yml': 'version: 1' });
  const { status, stderr } = await cli(['replay', '--junit', 'a.yml', 'b.yml'], { cwd });
  expect([status, stderr]).toEqual([2, 'error: --junit: a.yml is no JUnit file, and would be overwritten\n']);
  expect(readFileSync(join(cwd, 'a.yml'), 'utf8')).toBe('version: 1');
});

test("a suite is the sequences below a folder, without Compose files and a run's copies", () => {
  const sequences = ['a2.yml', 'a10.YAML', 'deep/b.yml', 'run/findings/c.yml'];
  const others = ['.hidden/d.yml', 'notes.txt', 'run/rounds.jsonl', 'run/rounds/0001/findings/e.yml'];
  const folder = folderWith({
    ...Object.fromEntries([...sequences, ...others].map((name) => [name, 'version: 1'])),
    'cluster.yml': 'name: x\nservices: {}',
    'override.yml': 'x-conan: {}',
  });
  expect(findingsIn(folder).map((file) => relative(folder, file))).toEqual(sequences);
});

test.for([
  [{}, 'suite: holds no finding or sequence file'],
  [{ 'suite/z.yml': 'version: 1\nstep: []' }, 'suite/z.yml:2: unknown key "step"'],
  [
    { 'suite/z.yml': 'version: 1\ncompose: gone.yml\nsteps: []' },
    'suite/z.yml: suite/gone.yml: no such file',
  ],
])('nothing is run of a suite with a bad file: %#', async ([bad, error], context) => {
  needRuntime(context, 'local', 'etcd');
  const good = `version: 1\ncompose: ${join(ROOT, 'examples/etcd/three-members.yml')}\nsteps: []`;
  const cwd = folderWith({ [Object.keys(bad).length > 0 ? 'suite/a.yml' : 'suite/a.txt']: good, ...bad });
  const { status, stdout, stderr } = await cli(['replay', 'suite', '--runtime', 'local'], { cwd });
  expect(stderr).toContain(error);
  expect([status, stdout, existsSync(join(cwd, 'conan-runs'))]).toEqual([2, '', false]);
});
