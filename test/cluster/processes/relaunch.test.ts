/** Members that come back with another launch or other data. What they then run and find is read from their own logs. */
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { findProgram } from '../../../runtime/host/programs.ts';
import { round } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

/** The data of n1 is in the container itself, that of n2 on an anonymous volume, and that of n3 on a named one. */
const THREE_PLACES = {
  member: (node) => ({ volumes: { n1: [], n2: ['/etcd-data'], n3: ['data:/etcd-data'] }[node] }),
  rest: { volumes: { data: {} } },
};

/** Makes an etcd that says it is the release `next`, and so can take the installed one's place. */
function nextRelease() {
  const [installed] = /\d+\.\d+\.\d+/.exec(String(execFileSync('etcd', ['--version'])));
  const next = installed.replace(/\d$/, (digit) => String((Number(digit) + 1) % 10));
  const bytes = Buffer.from(
    readFileSync(findProgram('etcd'), 'latin1').replaceAll(installed, next),
    'latin1',
  );
  const folder = folderWith({ etcd: bytes, neighbour: '' });
  chmodSync(join(folder, 'etcd'), 0o755);
  return { installed, next, program: join(folder, 'etcd') };
}

const allOf = (pattern, text) => [...text.matchAll(pattern)].map(([, found]) => found);
const versionsIn = (log) => allOf(/etcd Version: (\S+)/g, log);
const startsIn = (log) => allOf(/etcdserver: (starting|restarting) member/g, log);
const endsOf = ({ trace }) => trace.filter(({ kind, phase }) => kind === 'fault' && phase === 'end');

/** Steps that inject each fault once the node of the one before is back. etcd names its role as it starts. */
function inTurn(...faults) {
  const steps = faults.flatMap((fault, index) => {
    const step = { when: { after: '500ms' }, inject: [fault] };
    const [{ node }] = Object.values(fault);
    const isBack = { when: { event: 'became-follower', node }, inject: [] };
    return index < faults.length - 1 && !fault.exec ? [step, isBack] : [step];
  });
  return steps.map((step) => `- ${JSON.stringify(step)}`).join('\n');
}

describe.for(RUNTIMES)('on %s', (runtime) => {
  test('another program runs on the old data, also after a later restart and behind a shell', async (context) => {
    const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
    const { installed, next, program } = nextRelease();
    const shell = {
      entrypoint: [
        'sh',
        '-c',
        `test -e ${dirname(program)}/neighbour; echo "neighbour: $?"; exec "$@"`,
        'sh',
      ],
    };
    const member = (node) => ({ ...THREE_PLACES.member(node), ...(node === 'n2' && shell) });
    const upgrades = NODES.map((node) => ({ restart: { node, program } }));
    const run = await round(
      etcdCompose(image, { ...THREE_PLACES, member }),
      runtime,
      inTurn(...upgrades, { restart: { node: 'n1' } }),
    );

    expect(run.result.verdict, run.output).toBe('pass');
    expect(NODES.map((node) => versionsIn(run.log(node)))).toEqual([
      [installed, next, next],
      [installed, next],
      [installed, next],
    ]);
    for (const node of NODES) expect(startsIn(run.log(node)).slice(0, 2)).toEqual(['starting', 'restarting']);
    expect(allOf(/neighbour: (\d)/g, run.log('n2'))).toEqual(['1', '1']);
  });

  test('another command keeps the edits of --fast', async (context) => {
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'));
    const command = [...parse(readFileSync(compose, 'utf8')).services.n1.command, '--max-txn-ops=77'];
    const announced = ['sh', '-c', 'echo "new command: $*"; exec "$@"', 'sh', ...command];
    const steps = inTurn({ restart: { node: 'n1', command: announced } });
    const run = await round(compose, runtime, steps, { args: ['--fast'] });

    expect(run.result.verdict, run.output).toBe('pass');
    expect(allOf(/new command: .*--election-timeout (\d+) .*--max-txn-ops=77/g, run.log('n1'))).toEqual([
      '250',
    ]);
    expect(startsIn(run.log('n1'))).toEqual(['starting', 'restarting']);
  });

  test.for([
    [{ program: 'no-such-etcd' }, /no-such-etcd is not on PATH, and a step restarts n1 with it/],
    [
      { image: 'conan-proxy-test/absent:1' },
      runtime === 'local' ? /has no images.*"program"/ : /never pulls one/,
    ],
  ])('a restart with %j says why it cannot be done', async ([change, cause], context) => {
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'));
    const refused = round(compose, runtime, inTurn({ restart: { node: 'n1', ...change } }));
    await expect(refused).rejects.toThrow('exit 2');
    await expect(refused).rejects.toThrow(cause);
  });

  test('a misspelt flag in a new command is no finding', async (context) => {
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'));
    const run = await round(compose, runtime, inTurn({ restart: { node: 'n1', command: 'etcd --nmae n1' } }));
    expect(run.result.verdict, run.output).toBe('unknown');
    expect(run.result.reason).toContain('n1 exited with status 2 as a step started it in another way');
  });

  test('damage and a wipe reach the data, and nothing that was mounted into it or is linked from it', async (context) => {
    // The note has five bytes and then zeros, as a log that is allocated ahead has.
    const wrapper = `cd /etcd-data
      if ! test -e /tmp/outside; then
        echo untouched > /tmp/outside; ln -s /tmp/outside link; ln -s /tmp linked
        { printf hello; head -c 8192 /dev/zero; } > note
      fi
      echo "found: $(ls | xargs); $(tr -d '\\0' < note); $(cat settings /tmp/outside | xargs)"
      exec "$@"`;
    const n1 = {
      entrypoint: ['sh', '/wrapper'],
      volumes: ['./wrapper:/wrapper:ro', './settings:/etcd-data/settings'],
    };
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'), {
      member: (node) => (node === 'n1' ? n1 : {}),
      files: { wrapper, settings: 'mine\n' },
    });
    const run = await round(
      compose,
      runtime,
      inTurn(
        { 'cut-tail': { node: 'n1', path: 'note', bytes: 2 } },
        { 'flip-bit': { node: 'n1', path: 'note', offset: 1 } },
        { 'flip-bit': { node: 'n1', path: '{link,outside,settings}' } },
        { wipe: { node: 'n1' } },
      ),
    );

    const [cut, flip, miss, wipe] = endsOf(run);
    expect(cut.detail).toBe('cut /etcd-data/note at byte 3, 2 before the end of what was written');
    const [, bit] = /^flipped bit (\d) of byte 1 of \/etcd-data\/note$/.exec(flip.detail);
    const flipped = String(Buffer.of(0x68, 0x65 ^ (1 << Number(bit)), 0x6c));
    expect(miss.touched).toBe(0);
    expect(wipe.detail).toBe('emptied /etcd-data');
    expect(allOf(/found: (.*)/g, run.log('n1')).slice(0, 5)).toEqual([
      'link linked note settings; hello; mine untouched',
      'link linked member note settings; hel; mine untouched',
      `link linked member note settings; ${flipped}; mine untouched`,
      `link linked member note settings; ${flipped}; mine untouched`,
      'settings; ; mine untouched',
    ]);
  });
});

test('on local, a member whose new command has no program comes back as it was', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'));
  const run = await round(compose, 'local', inTurn({ restart: { node: 'n1', command: 'etcdd' } }));
  expect(run.result.doubts, run.output).toEqual([expect.stringMatching(/touched nothing.*etcdd/)]);
  expect(startsIn(run.log('n1'))).toEqual(['starting', 'restarting']);
});

test('on docker, another image runs on the old data, and no volume is left', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'docker', 'etcd', 'etcdctl'), THREE_PLACES);
  const { installed, next, program } = nextRelease();
  const image = `conan-proxy-test/next-etcd:${process.pid}`;
  execFileSync(join(ROOT, 'scripts/image-of'), [image, program], { stdio: 'pipe' });
  onTestFinished(() => void execFileSync('docker', ['image', 'rm', image]));
  const volumeOfN2 = { exec: { node: 'n2', command: ['grep', '/etcd-data', '/proc/self/mountinfo'] } };
  const run = await round(
    compose,
    'docker',
    inTurn(volumeOfN2, ...NODES.map((node) => ({ restart: { node, image } }))),
  );

  expect(run.result.verdict, run.output).toBe('pass');
  for (const node of NODES) {
    expect(versionsIn(run.log(node))).toEqual([installed, next]);
    expect(startsIn(run.log(node))).toEqual(['starting', 'restarting']);
  }
  const [volume] = /[0-9a-f]{64}/.exec(run.log('commands/exec-n2'));
  expect(String(execFileSync('docker', ['volume', 'ls', '--quiet']))).not.toContain(volume);
});
