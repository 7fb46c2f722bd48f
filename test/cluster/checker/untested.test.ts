// Runs of real etcd that test nothing, or whose clients are shut out. None of them may pass or fail.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { cli, round, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines, ROOT } from '../../support/files.ts';
import { readJunit } from '../../support/junit.ts';
import { needPrograms, needRuntime } from '../../support/needs.ts';

const etcd = (context, changes) => etcdCompose(needRuntime(context, 'local', 'etcd'), changes);
const withSettings = (settings) => ({ rest: { 'x-conan': settings } });

function fixture(context, name, ...programs) {
  needRuntime(context, 'local', 'etcd', ...programs);
  return join(ROOT, 'test/fixtures/verdicts', name);
}

/** Runs a command that must end as unknown, and returns the cause, which the terminal and JUnit must both have. */
async function causeOf(context, args, files = {}) {
  const cwd = folderWith(files);
  const { status, stdout, output } = await cli([...args, '--runtime', 'local', '--junit', 'junit.xml'], {
    cwd,
  });
  expect(status, output).toBe(3);
  const { cases } = readJunit(context, join(cwd, 'junit.xml'));
  expect(cases).toMatchObject([{ element: 'error' }]);
  expect(stdout).toContain(cases[0].message);
  return cases[0].message;
}

const sequence = (steps) => ({ 'faults.yml': `version: 1\nsteps:\n${steps}` });
const A_DELAY = '- { when: { at: before-leader-send, message: heartbeat }, inject: [delay: 1ms] }';
const A_SNAPSHOT = '- { when: { at: before-leader-send, message: snapshot }, inject: [drop] }';
const A_RESTART = '- { when: { after: 0s }, inject: [restart: { node: follower-1 }] }';

describe('a round', () => {
  test.for([['run'], ['fuzz', '--rounds', '50', '--workload', 'kv']])(
    'of %s with the wrong codec blames the codec',
    async (command, context) => {
      const compose = etcd(context, withSettings({ codec: 'consul' }));
      expect(await causeOf(context, [...command, '--compose', compose])).toMatch(
        /^the consul codec read no message .* n1, n2, n3/,
      );
    },
  );

  test.for([
    [['run', '--faults'], A_SNAPSHOT, 'step 0 never fired'],
    [
      ['replay'],
      '- { when: { after: 0s }, inject: [resume: { node: n2 }] }',
      'step 0: resume on n2 touched nothing',
    ],
  ])('of %s with a dead step names it', async ([command, step, cause], context) => {
    expect(
      await causeOf(context, [...command, 'faults.yml', '--compose', etcd(context)], sequence(step)),
    ).toContain(cause);
  });

  test('passes over an optional step, and says what its verdict rests on', async (context) => {
    const steps = `${A_SNAPSHOT.replace('inject', 'optional: true, inject')}\n${A_RESTART}`;
    const { status, stdout, result } = await round(etcd(context), 'local', steps);
    expect(stdout).toMatch(
      /^pass: \d{3,} of \d+ operations succeeded, \d+ messages decoded, 1 of 2 steps fired, in/m,
    );
    expect([status, result.steps.map(({ fired }) => fired)]).toEqual([0, [0, 1]]);
  });

  test('whose workload is refused quotes the refusal, although a fault was applied', async (context) => {
    const compose = etcd(context, { flags: () => '--max-txn-ops 1' });
    const args = ['run', '--compose', compose, '--workload', 'transactions', '--faults', 'faults.yml'];
    expect(await causeOf(context, args, sequence(A_DELAY))).toMatch(/"txn" failed: .*too many operations/);
  });

  test('whose workload program always fails quotes it', async (context) => {
    const commands = { service: 'n1', workload: 'echo no such table; exit 4', check: 'true' };
    const args = ['run', '--compose', etcd(context, withSettings({ commands })), '--faults', 'faults.yml'];
    expect(await causeOf(context, args, sequence(A_DELAY))).toMatch(
      /failed every time.*status 4: no such table/,
    );
  });

  test('makes up after healing for the operations that a lasting fault prevented', async (context) => {
    const steps =
      '- { when: { after: 0s }, inject: [pause: { node: n1 }, pause: { node: n2 }, pause: { node: n3 }] }';
    const { status, output, trace, history } = await round(etcd(context), 'local', steps);
    const healedMs = trace.find(({ kind, phase }) => kind === 'fault' && phase === 'end').ms;
    expect(history.filter(({ type, ms }) => type === 'ok' && ms > healedMs).length).toBeGreaterThan(20);
    expect(status, output).toBe(0);
  });

  test('names a learner, whose refusals do not count', async (context) => {
    const { status, stdout, result } = await round(fixture(context, 'learner.yml', 'etcdctl'), 'local');
    expect(stdout).toMatch(/pupil refused or failed every operation .*not supported for learner/);
    expect([status, result.basis.succeeded >= 200]).toEqual([0, true]);
  });

  test('on a cluster with an expired certificate names it', async (context) => {
    const args = ['run', '--fast', '--compose', fixture(context, 'expired-certificates.yml', 'openssl')];
    expect(await causeOf(context, args)).toMatch(/^the certificate \/pki\/peer.crt of \w has expired/);
  });

  test('starts a write only once the stall before it has taken hold', async (context) => {
    needPrograms(context, 'strace');
    const steps =
      '- { when: { after: 200ms }, inject: [disk-stall: { node: leader, as: old, for: 1s }, write: { node: old }] }';
    const { status, trace, history } = await round(etcd(context), 'local', steps, {
      args: ['--workload', 'none'],
    });
    expect(history[0].ms).toBeGreaterThanOrEqual(trace.find(({ heldMs }) => heldMs).heldMs);
    expect(status).toBe(0);
  });

  test('that fails saves only the steps that fired', async (context) => {
    const compose = etcd(context, withSettings({ output: { findings: ['elected leader'] } }));
    const { status, out } = await round(compose, 'local', `${A_DELAY}\n${A_SNAPSHOT}\n${A_RESTART}`);
    const { steps } = parse(readFileSync(join(out, 'findings/run-output-pattern.yml'), 'utf8'));
    expect([status, steps]).toEqual([1, [{ ...parse(A_DELAY)[0], linger: '6s' }]]);
  });
});

test.for([
  ['the wrong codec', { codec: 'consul' }, /^unknown: the consul codec read no message/m],
  ['a dead step', {}, /step 0 never fired/],
])('up with %s is no pass', async ([, settings, cause], context) => {
  const cwd = folderWith(sequence(A_SNAPSHOT));
  const flags = ['--runtime', 'local', '--faults', 'faults.yml', '--out', 'out'];
  const { child, ended } = startCli(['up', '--compose', etcd(context, withSettings(settings)), ...flags], {
    cwd,
  });
  await vi.waitFor(
    () => expect(readFileSync(join(cwd, 'out/logs/n1.log'), 'utf8')).toContain('elected leader'),
    120_000,
  );
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ status: 3, stdout: expect.stringMatching(cause) });
});

describe('a campaign', () => {
  test('that applied no fault is no pass', async (context) => {
    const cause = await causeOf(context, ['fuzz', '--compose', etcd(context), '--rounds', '1']);
    expect(cause).toContain('no fault was applied');
  });

  test('of which one round in four was judged is no pass', async (context) => {
    const out = join(folderWith(), 'out');
    await cli(['fuzz', '--compose', etcd(context), '--runtime', 'local', '--rounds', '1', '--out', out]);
    const [judged] = readJsonLines(out, 'rounds.jsonl');
    const others = [2, 3, 4].map((number) => ({
      ...judged,
      round: number,
      verdict: 'unknown',
      reason: 'starved',
    }));
    appendFileSync(join(out, 'rounds.jsonl'), others.map((line) => `${JSON.stringify(line)}\n`).join(''));
    expect(await causeOf(context, ['fuzz', '--resume', out])).toMatch(/^only 1 of 4 rounds .* starved$/);
  });

  test('forges nothing unless asked, and says so', async (context) => {
    const out = join(folderWith(), 'out');
    const flags = [
      '--runtime',
      'local',
      '--strategy',
      'random',
      '--workload',
      'kv',
      '--seed',
      '3',
      '--rounds',
      '3',
    ];
    const { stdout } = await cli(['fuzz', '--compose', etcd(context), ...flags, '--out', out]);
    expect(stdout).toContain('forged terms were not tried; --fault-model forged adds them');
    expect(JSON.parse(readFileSync(join(out, 'campaign.json'), 'utf8')).faultModel).toBe('protocol');
    expect(JSON.stringify(readJsonLines(out, 'rounds.jsonl').map(({ sequence }) => sequence))).not.toContain(
      '"term"',
    );
  });
});

test.for([
  [['replay', 'faults.yml', '--times', '50'], /^pass: /m],
  [['up', '--duration', '1h'], /leads term/],
])('%s is no pass once Ctrl-C has cut it short', async ([command, progress], context) => {
  const cwd = folderWith(sequence(' []'));
  const { child, printed, ended } = startCli([...command, '--compose', etcd(context), '--runtime', 'local'], {
    cwd,
  });
  await printed(progress);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ status: 3, stdout: expect.stringContaining('interrupted') });
});
