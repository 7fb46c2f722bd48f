// Nothing of the user's is changed, and nothing of ours is left.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { statOf, withDescendants } from '../../../runtime/host/process-table.ts';
import { findProgram } from '../../../runtime/host/programs.ts';
import { cli, readRunFolder, round, startCli } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { runsIn } from '../../support/leftovers.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const output = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe' }).trim();
const docker = (...args) => output('docker', ...args);

/** Starts `up` with a scratch folder and a mark of its own, by which all that it starts can be found. */
async function startUp(context, runtime, options = {}) {
  const scratch = folderWith();
  const mark = `mark-${scratch.slice(-6)}`;
  const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
  const file = etcdCompose(image, { flags: () => `--initial-cluster-token ${mark}`, ...options });
  const out = join(scratch, 'out');
  const env = { TMPDIR: scratch };
  const up = startCli(['up', '--compose', file, '--runtime', runtime, '--out', out], { env });
  await up.printed(/leads term/);
  // Two members can elect a leader before the third has started, and a run that never heard that one is no pass.
  const hasSpoken = (node) => readFileSync(join(out, 'trace.jsonl'), 'utf8').includes(`"from":"${node}"`);
  await vi.waitUntil(() => NODES.every(hasSpoken), { timeout: 60_000 });
  const [home] = readdirSync(scratch).filter((name) => name.startsWith('conan-proxy-'));
  const [id] = readdirSync(join(scratch, home));

  const commandLineOf = (pid) => spawnSync('cat', [`/proc/${pid}/cmdline`], { encoding: 'utf8' }).stdout;
  const processes = () =>
    readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && commandLineOf(pid).includes(mark));
  const labelled = (...list) => docker(...list, '--quiet', '--filter', `label=conan-proxy.run=${id}`);
  const onEngine = () =>
    runtime === 'docker'
      ? [labelled('ps', '--all'), labelled('network', 'ls'), labelled('volume', 'ls')]
      : [];
  const leftovers = () =>
    [...processes(), ...onEngine(), ...readdirSync(join(scratch, home))].filter(Boolean);
  return { ...up, file, out, env, leftovers, processes };
}

describe.for(RUNTIMES)('on %s', (runtime) => {
  test("Ctrl-C keeps the results and removes the rest; the user's folders stay as they were", async (context) => {
    const member = (node) => ({ volumes: [`./data/${node}:/etcd-data`, './notes:/notes', 'named:/named'] });
    const script = ['sh', '-c', 'cat /notes/todo; echo changed > /notes/todo; cat /notes/todo'];
    const services = {
      editor: {
        image: needRuntime(context, runtime, 'etcd', 'etcdctl'),
        volumes: ['./notes:/notes'],
        command: script,
      },
    };
    const firewall = () => spawnSync(findProgram('nft'), ['list', 'tables'], { encoding: 'utf8' }).stdout;
    const tablesBefore = firewall();
    const up = await startUp(context, runtime, {
      member,
      rest: { services, volumes: { named: null } },
      files: { 'notes/todo': 'mine\n' },
    });
    expect(up.leftovers()).not.toEqual([]);
    expect(firewall()).toBe(tablesBefore);
    await vi.waitUntil(() => existsSync(join(up.out, 'logs/editor.log')), { timeout: 30_000 });

    up.child.kill('SIGINT');
    expect((await up.ended).status).toBe(0);
    const { result, messages, log } = readRunFolder(up.out);
    expect([result.verdict, result.messages, log('editor')]).toEqual([
      'pass',
      messages.length,
      'mine\nchanged\n',
    ]);
    expect(readdirSync(dirname(up.file), { recursive: true }).sort()).toEqual([
      'cluster.yml',
      'notes',
      'notes/todo',
    ]);
    expect(readFileSync(join(dirname(up.file), 'notes/todo'), 'utf8')).toBe('mine\n');
    expect(up.leftovers()).toEqual([]);
  });

  test('`down` spares a live run, and removes all after kill -9', async (context) => {
    const member = (node) => ({ volumes: [`./${node}:/etcd-data`, 'named:/named'], restart: 'always' });
    const up = await startUp(context, runtime, { member, rest: { volumes: { named: null } } });
    expect((await cli(['down'], up)).stdout).toContain('still running');
    expect(up.processes()).not.toEqual([]);

    up.child.kill('SIGKILL');
    await up.ended;
    expect(up.leftovers()).not.toEqual([]);
    expect(await cli(['down'], up)).toMatchObject({ status: 0, stdout: expect.stringContaining(up.out) });
    expect(up.leftovers()).toEqual([]);
    expect(readFileSync(join(up.out, 'trace.jsonl'), 'utf8')).toContain('"point":"leader"');
  });
});

test('a published port reaches its member on local, and `down --out` stops the run', async (context) => {
  const up = await startUp(context, 'local', { member: () => ({ ports: ['2379'] }) });
  const [, endpoint] = await up.printed(/n2:2379 is published on (\S+)/);
  expect(output('etcdctl', '--endpoints', endpoint, 'put', 'a', 'b')).toBe('OK');
  expect((await cli(['down', '--out', up.out], up)).status).toBe(0);
  expect([(await up.ended).status, up.leftovers()]).toEqual([0, []]);
});

test('a member that is killed on local leaves no zombie', async (context) => {
  const up = await startUp(context, 'local');
  expect((await cli(['inject', 'restart n1'], up)).status).toBe(0);
  await up.printed(/restart on n1 ends/);
  const zombies = () => withDescendants([up.child.pid]).filter((pid) => statOf(pid)[0] === 'Z');
  await vi.waitFor(() => expect(zombies()).toEqual([]), { timeout: 10_000 });
});

test("the user's named volume is copied, and their running container of the same name is left alone", async (context) => {
  const image = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const name = `conan-test-${process.pid}`;
  docker(
    'run',
    '--detach',
    '--name',
    name,
    '--volume',
    `${name}:/v`,
    image,
    'sh',
    '-c',
    'echo mine > /v/file; sleep 300',
  );
  onTestFinished(() => void [docker('rm', '--force', name), docker('volume', 'rm', name)]);
  const startedAt = () => docker('inspect', '--format', '{{.State.Running}} {{.State.StartedAt}}', name);
  const before = startedAt();

  const editor = {
    image,
    container_name: name,
    volumes: ['mine:/v'],
    command: ['sh', '-c', 'cat /v/file; echo changed > /v/file'],
  };
  const { status, log } = await round(
    etcdCompose(image, { rest: { services: { editor }, volumes: { mine: { name } } } }),
    'docker',
  );
  expect([status, log('editor')]).toEqual([0, 'mine\n']);
  expect([docker('exec', name, 'cat', '/v/file'), startedAt()]).toEqual(['mine', before]);
});

test('what Compose rejects is named with its line', async (context) => {
  const file = etcdCompose(needRuntime(context, 'docker', 'etcd', 'etcdctl'), {
    member: () => ({ restrat: 'always' }),
  });
  const line =
    readFileSync(file, 'utf8')
      .split('\n')
      .findIndex((text) => text.includes('restrat')) + 1;
  const { status, stderr } = await cli(['up', '--compose', file, '--runtime', 'docker']);
  expect(stderr).toContain(`cluster.yml:${line}: unknown key "restrat"; did you mean "restart"?`);
  expect(status).toBe(2);
});

test("an image that has to be built is shared by its members and goes with the run, and the user's tags stay", async (context) => {
  const base = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const [tag, mine] = [`conan-test-built-${process.pid}`, `conan-test-mine-${process.pid}`];
  docker('tag', base, mine);
  onTestFinished(() => void docker('rmi', mine));
  const idOf = (image) => docker('images', '--quiet', image);
  const files = { Dockerfile: `FROM ${base}\nENV BUILT=1\n` };
  const member = (node) => (node === 'n1' ? { build: { context: '.', tags: [mine], pull: true } } : {});
  const services = { job: { image: mine, pull_policy: 'always', command: 'true' } };
  const scratch = folderWith();
  const out = join(scratch, 'out');
  const file = etcdCompose(tag, { member, files, rest: { services } });
  const up = startCli(['up', '--compose', file, '--runtime', 'docker', '--out', out], {
    env: { TMPDIR: scratch },
  });
  await up.printed(/leads term/);
  const [{ id }] = runsIn(scratch);
  // Other tests add images meanwhile, so only those with this run's label count.
  const built = () => docker('images', '--quiet', '--filter', `label=conan-proxy.run=${id}`);
  expect([built(), idOf(mine)]).toEqual([expect.stringMatching(/^\w+$/), idOf(base)]);

  up.child.kill('SIGINT');
  await up.ended;
  expect([built(), idOf(tag), idOf(mine)]).toEqual(['', '', idOf(base)]);
});

test('under `up`, a restart waits for a member that has not been started yet', async (context) => {
  const image = needRuntime(context, 'local', 'etcd');
  const member = (node) =>
    node === 'n3' ? { depends_on: { job: { condition: 'service_completed_successfully' } } } : {};
  const files = {
    'faults.yml': 'version: 1\nsteps: [{ when: { after: 0ms }, inject: [restart: { node: n3 }] }]',
  };
  const cwd = dirname(
    etcdCompose(image, { member, files, rest: { services: { job: { image, command: 'sleep 1' } } } }),
  );
  const flags = ['--runtime', 'local', '--faults', 'faults.yml', '--duration', '2s'];
  const { status, stdout } = await cli(['up', '--compose', 'cluster.yml', ...flags], { cwd });
  expect([status, stdout]).toEqual([0, expect.stringContaining('restart on n3 ends')]);
});
