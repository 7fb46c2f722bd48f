// The package, installed outside the checkout, does the main job for a user who is not root.
import { execFile } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { findProgram } from '../../../runtime/host/programs.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needPrograms, needRuntime } from '../../support/needs.ts';

const run = promisify(execFile);
const NOBODY = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};
const OVERFLOW = `version: 1
steps: [{ when: { at: before-leader-send, message: append }, inject: [term: { set: 18446744073709551615 }] }]`;

const home = mkdtempSync(join(tmpdir(), 'conan-package-'));
const source = join(home, 'source');
const installed = join(home, 'lib/node_modules/conan-proxy');

/** As on a machine with no build tools: the add-ons that would be compiled are optional, and must stay so. */
const npm = (cwd: string, ...args: string[]) =>
  run('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund', '--silent'], {
    cwd,
    env: { ...process.env, MAKE: 'false' },
  });

beforeAll(async () => {
  const { stdout } = await run('git', ['ls-files', '--cached', '--others', '--exclude-standard', '-z'], {
    cwd: ROOT,
  });
  for (const name of stdout.split('\0').filter((each) => each && existsSync(join(ROOT, each)))) {
    cpSync(join(ROOT, name), join(source, name));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  for (const words of ['init', 'add .', 'commit --quiet --message all']) {
    await run('git', [...identity, ...words.split(' ')], { cwd: source });
  }
  await npm(home, 'install', '--global', '--prefix', home, `git+file://${source}`);
  chmodSync(home, 0o755);
}, 600_000);

afterAll(() => rmSync(home, { recursive: true }));

/** The programs are copied, since they may lie in a private home folder. */
function asNewUser(node: string) {
  const cwd = folderWith({ 'faults.yml': OVERFLOW });
  mkdirSync(join(cwd, 'bin'));
  cpSync(findProgram('etcd'), join(cwd, 'bin/etcd'));
  cpSync(node, join(cwd, 'bin/node'), { dereference: true });
  const libraries = join(node, '../../lib');
  if (existsSync(join(libraries, '../conda-meta'))) {
    cpSync(libraries, join(cwd, 'lib'), { recursive: true, verbatimSymlinks: true });
  }
  chmodSync(cwd, 0o777);
  const options = { ...NOBODY, cwd, env: { PATH: `${cwd}/bin:/usr/bin:/bin`, TMPDIR: cwd } };
  const command = (...args) =>
    run(join(home, 'bin/conan-proxy'), args, options).then(
      (ended) => ({ ...ended, code: 0 }),
      (failed) => failed,
    );
  return { cwd, command };
}

test.for(['this Node', 'the current LTS'])(
  'on %s it fuzzes, finds a crash, and replays it',
  async (which, context) => {
    needRuntime(context, 'local', 'etcd');
    const lts = join(ROOT, '.tools/node-lts/bin/node');
    if (which !== 'this Node') needPrograms(context, lts);
    const { cwd, command } = asNewUser(which === 'this Node' ? process.execPath : lts);
    const cluster = ['--compose', join(installed, 'examples/etcd/three-members.yml')];

    expect(await command('doctor')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('usable runtimes: local'),
    });
    const fuzzed = await command(
      'fuzz',
      ...cluster,
      '--rounds',
      '2',
      '--only',
      'delay',
      '--workload',
      'kv',
      '--seed',
      '1',
      '--out',
      'campaign',
    );
    expect(fuzzed).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^runtime local: [^]*2 passed/),
      stderr: expect.not.stringContaining('Warning'),
    });
    expect(readFileSync(join(cwd, 'campaign/report.html'), 'utf8')).toContain('<script');

    const found = await command('run', ...cluster, '--faults', 'faults.yml', '--out', 'round');
    expect(found).toMatchObject({ code: 1, stdout: expect.stringContaining('term should be set') });
    const [finding] = readdirSync(join(cwd, 'round/findings')).filter((name) => name.endsWith('.yml'));
    expect(await command('replay', join('round/findings', finding))).toMatchObject({ code: 1 });
  },
);

test('it runs on Docker, and as a library', async (context) => {
  const env = { ...process.env, ETCD_IMAGE: needRuntime(context, 'docker', 'etcd', 'etcdctl') };
  const options = { compose: [join(installed, 'examples/etcd/three-members.yml')], runtime: 'docker' };
  const script = `import { run } from 'conan-proxy'; console.log((await run(${JSON.stringify(options)})).verdict)`;
  const { stdout } = await run(process.execPath, ['--input-type=module', '--eval', script], {
    cwd: join(home, 'lib'),
    env,
  });
  expect(stdout).toBe('pass\n');
});

test('it has its other files, and `npm pack` in a fresh clone packs the same', async () => {
  const wanted = [
    'LICENSE',
    'clients/monitor.proto',
    'dist/points/grammars/go.wasm',
    'dist/api/index.d.ts',
    'dist/schemas/sequence.json',
    'dist/schemas/compose.json',
    'docs/guides/tutorial.md',
  ];
  const { stdout: tarball } = await npm(source, 'pack');
  const { stdout: listing } = await run('tar', ['-tzf', tarball.trim()], { cwd: source });
  const packed = listing
    .trim()
    .split('\n')
    .map((path) => path.replace('package/', ''));
  expect(packed).toEqual(expect.arrayContaining(wanted));
  expect(packed.filter((name) => !existsSync(join(installed, name)))).toEqual([]);
});
