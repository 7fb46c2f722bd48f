// Findings and campaigns are run again by the command, after their project is gone.
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { cli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { allTextIn, folderWith } from '../../support/files.ts';
import { leftoversIn } from '../../support/leftovers.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const PASSWORD = 'correct-horse';

/** A cluster that prints a finding, and its password, only while MOOD is bad. */
function moodyCluster(image: string) {
  const compose = etcdCompose(image, {
    program: '/scripts/start.sh',
    member: () => ({ environment: ['MOOD', 'DB_PASSWORD'], volumes: ['./scripts:/scripts:ro'] }),
    rest: {
      'x-conan': {
        system: 'etcd',
        members: ['n1', 'n2', 'n3'],
        output: { findings: ['mood is bad with ${DB_PASSWORD}'] },
      },
    },
    files: { 'scripts/start.sh': '#!/bin/sh\necho "mood is $MOOD with $DB_PASSWORD"\nexec etcd "$@"\n' },
  });
  chmodSync(join(dirname(compose), 'scripts/start.sh'), 0o755);
  return compose;
}

test.for(RUNTIMES)('a copied finding replays without its project, on %s', async (runtime, context) => {
  const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
  const project = dirname(moodyCluster(image));
  const flags = ['--compose', 'cluster.yml', '--runtime', runtime, '--out', 'out', '--workload', 'none'];
  const env = { MOOD: 'bad', DB_PASSWORD: PASSWORD };
  const found = await cli(['run', ...flags, '--in-memory', '--proxy-clients'], { cwd: project, env });
  expect(found.status, found.output).toBe(1);
  expect(readFileSync(join(project, 'out/logs/n1.log'), 'utf8')).toContain('mood is bad with [secret]');
  expect(found.output + allTextIn(join(project, 'out'))).not.toContain(PASSWORD);

  const cwd = folderWith();
  const findings = join(project, 'out/findings');
  copyFileSync(join(findings, readdirSync(findings)[0]), join(cwd, 'bug.yml'));
  rmSync(project, { recursive: true });
  const name = runtime === 'docker' ? image : expect.stringMatching(/\/etcd$/);
  expect(parse(readFileSync(join(cwd, 'bug.yml'), 'utf8'))).toMatchObject({
    'in-memory': true,
    'proxy-clients': true,
    cluster: { programs: [{ name, id: expect.stringMatching(/^sha256:/), services: ['n1', 'n2', 'n3'] }] },
  });

  const refused = await cli(['replay', 'bug.yml'], { cwd });
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('variable DB_PASSWORD')]);
  const TMPDIR = folderWith();
  const replayed = await cli(['replay', 'bug.yml'], { cwd, env: { DB_PASSWORD: 'another-one', TMPDIR } });
  expect(replayed.status, replayed.output).toBe(1);
  expect(replayed.output).toContain('MOOD=bad');
  expect(replayed.output).not.toMatch(/differs|another-one/);
  expect(leftoversIn(TMPDIR, [])).toEqual([]);
});

test('a campaign is resumed with its variables, and its finding shrunk on a newer build', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd', 'etcd-current'), {
    program: '${ETCD:-no-such-etcd}',
    rest: {
      'x-conan': { system: 'etcd', members: ['n1', 'n2', 'n3'], output: { findings: ['became leader'] } },
    },
  });
  const cwd = folderWith();
  const flags = ['--compose', compose, '--runtime', 'local', '--workload', 'none', '--shrink-budget', '0'];
  const begun = await cli(['fuzz', ...flags, '--rounds', '1', '--out', 'out'], {
    cwd,
    env: { ETCD: 'etcd' },
  });
  expect(begun.status, begun.output).toBe(1);
  rmSync(dirname(compose), { recursive: true });
  const resumed = await cli(['fuzz', '--resume', 'out', '--rounds', '2'], { cwd });
  expect([resumed.status, resumed.stdout]).toEqual([1, expect.stringContaining('2 failed')]);

  const read = (out: string) => {
    const findings = join(cwd, out, 'findings');
    return parse(readFileSync(join(findings, readdirSync(findings)[0]), 'utf8'));
  };
  // Each release words the line in its own way, so any finding will do.
  writeFileSync(join(cwd, 'bug.yml'), JSON.stringify({ ...read('out'), seen: undefined, steps: [] }));
  const env = { ETCD: 'etcd-current' };
  const shrunk = await cli(['shrink', 'bug.yml', '--times', '1', '--out', 'shrunk'], { cwd, env });
  expect(shrunk.stderr).toMatch(/n1, n2, n3: \S+etcd-current \(sha256:\w+\) in place of \S+etcd \(sha256/);
  expect(read('shrunk').cluster).toMatchObject({ variables: env, files: read('out').cluster.files });
});

test('a bad sequence is refused before the survey starts a container', async (context) => {
  const image = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const cwd = folderWith({
    'compose.yml': JSON.stringify({ services: { a: { image }, b: { image } } }),
    'faults.yml': 'version: 1\nsteps:\n  - { when: { after: 1s }, inject: [{ restart: { node: c } }] }',
  });
  const { status, stderr } = await cli(['run', '--runtime', 'docker', '--faults', 'faults.yml'], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^error: faults.yml:3: .*unknown node "c"/)]);
});
