// Bad input and missing tools, through the built command: the right exit code, and nothing started.
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { folderWith, ROOT } from '../support/files.ts';

const EXAMPLE = ['--compose', join(ROOT, 'examples/etcd/cluster.yml')];
const LOCAL = [...EXAMPLE, '--runtime', 'local'];
const FILES = {
  'bad.yml': 'version: 1\nsteps:\n  - when: { after: 1s }\n    injct: []\n',
  'old/result.json': 'earlier',
};

test.for([
  [['run', ...LOCAL, '--faults', 'bad.yml'], 'bad.yml:4: unknown key "injct"; did you mean "inject"?'],
  [['up', '--runtime', 'local', '--compose', 'gone.yml'], 'gone.yml: no such file'],
  [['up'], 'name the Compose file with --compose FILE'],
  [['run', ...LOCAL, '--workload', 'kvv'], 'unknown etcd workload "kvv"; did you mean "kv"?'],
  [['run', ...LOCAL, '--out', 'old'], 'old/result.json exists and would be overwritten'],
  [['fuzz', ...LOCAL, '--budget', '10'], 'expected a duration with a unit'],
  [
    ['fuzz', ...LOCAL, '--only', 'term', '--fault-model', 'network'],
    'the fault model network allows none of the faults',
  ],
  [['fuzz', '--round', '3'], 'Did you mean --rounds?'],
  [['fuz'], 'Did you mean fuzz?'],
])('bad input is exit 2: %#', async ([args, error]) => {
  const cwd = folderWith(FILES);
  const { status, stdout, stderr } = await cli(args, { cwd });
  expect(stderr).toContain(error);
  expect([status, stdout, existsSync(join(cwd, 'conan-runs'))]).toEqual([2, '', false]);
  expect(readFileSync(join(cwd, 'old/result.json'), 'utf8')).toBe('earlier');
});

test('a missing program is exit 3, with the command that installs it', async () => {
  const cwd = folderWith();
  const withoutPrograms = await cli(['run', ...LOCAL], { cwd, env: { PATH: cwd } });
  expect(withoutPrograms.stderr).toContain(
    'etcd is not on PATH, and the service n1 runs it. To mend this: sudo apt-get install etcd-server',
  );
  expect(withoutPrograms.status).toBe(3);

  symlinkSync(process.execPath, join(cwd, 'etcd'));
  const withoutTools = await cli(['run', ...LOCAL], { cwd, env: { PATH: cwd } });
  expect(withoutTools.stderr).toContain('sudo apt-get install util-linux');
  expect(withoutTools.status).toBe(3);
});

test('a missing engine is exit 3', async () => {
  const cwd = folderWith();
  const { status, stderr } = await cli(['run', ...EXAMPLE, '--runtime', 'docker'], {
    cwd,
    env: { DOCKER_HOST: `unix://${cwd}/none` },
  });
  expect(stderr).toMatch(/no Docker engine answers .* To mend this: start Docker/);
  expect(status).toBe(3);
});
