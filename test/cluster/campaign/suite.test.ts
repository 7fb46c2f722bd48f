// A folder of findings as a regression suite, on real etcd. In one of them a member dies with hostile last words.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { cli, readRunFolder, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { keysLost } from '../../support/formats.ts';
import { HOSTILE, STEERS_A_TERMINAL } from '../../support/hostile.ts';
import { readJunit } from '../../support/junit.ts';
import { needRuntime } from '../../support/needs.ts';

/** Runs etcd until a step writes the key `die`. */
const MORTAL_ETCD = `
"$@" &
until ETCDCTL_API=3 etcdctl get conan-proxy/data/step-die 2>/dev/null | grep -q .; do sleep 0.5; done
cat /mortal/last-words
exit 2`;

const UNTIL_IT_DIES = [
  { when: { after: '0s' }, inject: [{ write: { node: 'leader', key: 'die' } }] },
  { when: { after: '20s' }, inject: [] },
];

function suiteOf(context, sequences) {
  const findingOf = (steps) =>
    stringify({ version: 1, compose: '../cluster.yml', runtime: 'local', workload: 'none', steps });
  const findings = Object.entries(sequences).map(([name, steps]) => [`suite/${name}.yml`, findingOf(steps)]);
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd', 'etcdctl'), {
    member: (node) =>
      node === 'n1' && { entrypoint: ['sh', '/mortal/run'], volumes: ['./mortal:/mortal:ro'] },
    files: {
      ...Object.fromEntries(findings),
      'mortal/run': MORTAL_ETCD,
      'mortal/last-words': `panic: ${HOSTILE}\n`,
    },
  });
  return dirname(compose);
}

const REPLAY = ['replay', 'suite', '--out', 'out', '--junit', 'out/junit.xml'];

test('each file is a test case, and a hostile node harms neither the terminal nor the JUnit file', async (context) => {
  const cwd = suiteOf(context, { dies: UNTIL_IT_DIES, lives: [] });
  const { status, stdout, output } = await cli(REPLAY, { cwd });
  expect(stdout).toMatch(/^fail: 2 files: 1 passed, 1 failed, 0 unknown\n {2}fail {2}suite\/dies.yml/m);
  expect(status).toBe(1);
  expect(readRunFolder(join(cwd, 'out/replays/dies')).log('n1')).toContain('\x1b]0;title\x07');
  expect(keysLost('suite', join(cwd, 'out'), 'result.json')).toEqual([]);

  const spelt = 'panic: </script><img src=x onerror="alert(1)">]]>&amp; \\x1b]0;title\\x07';
  expect(stdout).toContain(spelt);
  const { output: json } = await cli(['check', 'out/replays/dies', '--json'], { cwd });
  expect(JSON.parse(json).findings[0].summary).toContain('\x9b31m');
  expect(output + json + readFileSync(join(cwd, 'out/junit.xml'), 'utf8')).not.toMatch(STEERS_A_TERMINAL);
  expect(readJunit(context, join(cwd, 'out/junit.xml'))).toMatchObject({
    tests: '2',
    failures: '1',
    cases: [
      { name: 'suite/dies.yml', element: 'failure', message: expect.stringContaining(spelt), inner: 0 },
      { name: 'suite/lives.yml', element: 'system-out' },
    ],
  });
});

test('an interrupted suite does not pass, and names what it did not run', async (context) => {
  const cwd = suiteOf(context, { first: [{ when: { after: '1m' }, inject: [] }], second: [] });
  const { child, ended, printed } = startCli(REPLAY, { cwd });
  await printed(/runtime local/);
  child.kill('SIGTERM');
  expect((await ended).status).toBe(3);
  expect(readJunit(context, join(cwd, 'out/junit.xml')).cases).toMatchObject(
    ['first', 'second'].map((name) => ({
      name: `suite/${name}.yml`,
      element: 'error',
      message: 'interrupted',
    })),
  );
});
