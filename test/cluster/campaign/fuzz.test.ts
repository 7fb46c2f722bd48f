import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cli, readRunFolder, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, parseJsonLines, readJsonLines } from '../../support/files.ts';
import { keysLost } from '../../support/formats.ts';
import { needRuntime } from '../../support/needs.ts';

const EXAMPLE = ['--compose', 'examples/etcd/cluster.yml', '--runtime', 'local'];

test('from random seeds the fuzzer finds the term overflow in the example, and the finding replays', async (context) => {
  needRuntime(context, 'local', 'etcd');
  const out = join(folderWith(), 'out');
  const flags = [
    '--strategy',
    'conan',
    '--fault-model',
    'forged',
    '--workload',
    'kv',
    // What a seed draws depends on the faults that it draws from.
    '--only',
    'delay,drop,term,restart',
    '--seed',
    '364',
    '--jobs',
    '1',
    '--rounds',
    '10',
    '--stop-on-finding',
    '--shrink-budget',
    '30s',
    '--json',
    '--out',
    out,
  ];
  const { status, stdout } = await cli(['fuzz', ...EXAMPLE, ...flags]);
  const events = parseJsonLines(stdout);
  const rounds = readJsonLines(out, 'rounds.jsonl');
  expect(events.map(({ kind }) => kind).join(' ')).toMatch(/^start( round)+( trial)+ campaign$/);
  expect(events.at(-1).findings).toMatchObject([{ check: 'panic', hits: 1, round: rounds.length }]);
  expect(events.at(-1).findings[0].replayed.reproduced).toBeGreaterThan(0);
  expect(status).toBe(1);
  for (const name of ['rounds.jsonl', 'result.json']) expect(keysLost('campaign', out, name)).toEqual([]);

  const { findings, file, round, load } = rounds.at(-1);
  expect(load).toBe('focused');
  expect(parse(readFileSync(file, 'utf8'))).toMatchObject({ load, fast: true });
  expect(findings[0].summary).toContain('panic: term should be set when sending MsgVote');
  expect(readFileSync(join(out, 'rounds', String(round).padStart(4, '0'), 'trace.jsonl'), 'utf8')).toContain(
    '"fault":"term"',
  );
  const replay = await cli(['replay', file, '--out', join(out, 'again')]);
  expect(replay.stdout).toMatch(/reproduced in 1 of/);
});

test('drops and delays raise no finding, and Ctrl-C keeps the results but gives no pass', async (context) => {
  const out = join(folderWith(), 'out');
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'));
  const fuzz = startCli([
    'fuzz',
    '--compose',
    compose,
    '--runtime',
    'local',
    '--seed',
    '1',
    '--only',
    'drop,delay',
    '--workload',
    'kv',
    '--out',
    out,
  ]);
  await fuzz.printed(/round 4: /);
  fuzz.child.kill('SIGINT');
  const { status } = await fuzz.ended;
  expect(
    readJsonLines(out, 'rounds.jsonl')
      .slice(0, 4)
      .map(({ verdict }) => verdict),
  ).toEqual(Array(4).fill('pass'));
  expect(JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'))).toMatchObject({
    version: 1,
    verdict: 'unknown',
    reason: 'interrupted',
    findings: [],
  });
  expect([status, existsSync(join(out, 'findings'))]).toEqual([3, false]);
});

test('a finding that does not show is tried again, and the last round fills the folder', async (context) => {
  const seen = [{ oracle: 'unexpected-output', check: 'panic', summary: 'gone', model: 'network' }];
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'));
  const cwd = folderWith({
    'finding.yml': JSON.stringify({ version: 1, compose, runtime: 'local', seen, steps: [] }),
  });
  const { status, stdout } = await cli(['replay', 'finding.yml', '--out', 'out'], { cwd });
  expect([status, stdout]).toEqual([0, expect.stringContaining('reproduced in 0 of 10 judged rounds')]);
  expect(readdirSync(join(cwd, 'out/rounds'))).toHaveLength(9);
  for (const folder of ['out', 'out/rounds/0009']) {
    expect(readRunFolder(join(cwd, folder)).result.verdict).toBe('pass');
  }
});
