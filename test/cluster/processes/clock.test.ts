/** Shifted clocks, as unmodified programs read them. Shifts are whole hours, so that no test depends on its own speed. */
import { execFileSync, spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { setClocks } from '../../../runtime/clock/set-clocks.ts';
import { isStopped } from '../../../runtime/local/processes.ts';
import { round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needPrograms, needRuntime, RUNTIMES } from '../../support/needs.ts';

const HOUR_MS = 3_600_000;
const READERS = join(ROOT, 'test/nodes/clock-readers');

const inHours = (ms) => Math.round(ms / HOUR_MS) + 0;

function needX64(context) {
  context.skip(process.arch !== 'x64', 'needs an x86-64 machine');
}

function built(source, compiler, ...options) {
  const out = join(folderWith(), 'reader');
  execFileSync(compiler, [...options, '-o', out, join(READERS, source)]);
  return [out];
}

/** The command that runs a reader, by the program that this needs. */
const LANGUAGES = {
  gcc: () => built('reader.c', 'gcc', '-O1', '-pthread'),
  go: () => built('reader.go', 'go', 'build'),
  java: () => ['java', join(READERS, 'Reader.java')],
};

/** `read` gives by how many hours its wall clocks are off, and by how many its monotonic clock has moved. */
async function startReader([program, ...args]) {
  const child = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const ask = async () => {
    child.stdin.write('\n');
    const { value, done } = await lines.next();
    expect(done, 'the reader has crashed').toBe(false);
    return value.split(' ').map(Number);
  };
  const startMs = (await ask()).at(-1);
  const read = async () => {
    const clocks = await ask();
    const monotonic = inHours(clocks.pop() - startMs);
    return { wall: [...new Set(clocks.map((ms) => inHours(ms - Date.now())))], monotonic };
  };
  return { child, read };
}

/** Pauses it until one pause finds no thread in the way. */
function shiftInPause(child, shiftMs) {
  return vi.waitUntil(
    async () => {
      child.kill('SIGSTOP');
      await vi.waitUntil(() => isStopped(child.pid), { interval: 5, timeout: 60_000 });
      const { shifted } = setClocks([child.pid], shiftMs, isStopped);
      child.kill('SIGCONT');
      return shifted === 1;
    },
    { timeout: 60_000 },
  );
}

test.for(Object.keys(LANGUAGES))(
  'a program of %s sees only its wall clocks jump',
  async (language, context) => {
    needX64(context);
    needPrograms(context, language);
    const { child, read } = await startReader(LANGUAGES[language]());

    expect(setClocks([child.pid], HOUR_MS, () => false)).toEqual({ shifted: 0, waiting: 1 });
    expect(await read()).toEqual({ wall: [0], monotonic: 0 });
    await shiftInPause(child, HOUR_MS);
    expect(await read()).toEqual({ wall: [1], monotonic: 0 });
    // Later changes need no pause. The odd milliseconds make the fractions of a second carry.
    for (const hours of [-3, 500, 0]) {
      expect(setClocks([child.pid], hours * (HOUR_MS + 1), () => false)).toEqual({ shifted: 1, waiting: 0 });
      expect(await read()).toEqual({ wall: [hours], monotonic: 0 });
    }
  },
);

test('threads that are inside the vDSO survive the change', async (context) => {
  needX64(context);
  needPrograms(context, 'gcc');
  const command = LANGUAGES.gcc();
  for (let times = 0; times < 40; times++) {
    const { child, read } = await startReader(command);
    await shiftInPause(child, -HOUR_MS);
    expect(await read()).toEqual({ wall: [-1], monotonic: 0 });
    expect(child.exitCode ?? child.signalCode).toBeNull();
    child.kill('SIGKILL');
  }
});

/** By how many hours the times in a log are off, each time that this changes. */
function shiftsIn(log) {
  const hours = [...log.matchAll(/^([\d-]+) ([\d:.]+) \w \|/gm)].map(([, day, time]) =>
    inHours(Date.parse(`${day}T${time}Z`) - Date.now()),
  );
  return hours.filter((each, index) => each !== hours[index - 1]);
}

describe.for(RUNTIMES)('on %s', (runtime) => {
  test('shifts add up, outlast a restart and a pause, and end after their time or at healing', async (context) => {
    needX64(context);
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'), {
      // With this etcd logs every request.
      flags: () => '--debug',
      member: () => ({ environment: { TZ: 'UTC' }, user: '1234', tmpfs: ['/etcd-data'] }),
    });
    const run = await round(
      compose,
      runtime,
      `
- { when: { after: 500ms }, inject: [clock: { node: n1, shift: +2h }, clock: { node: n2, shift: -1h }] }
- { when: { after: 3s }, inject: [clock: { node: n1, shift: -5h, for: 2s }, restart: { node: n2 }] }
- { when: { after: 3s }, inject: [pause: { node: n3, for: 2s }, clock: { node: n3, shift: +24h, for: 5s }] }
`,
    );

    expect(run.result.verdict, run.output).toBe('pass');
    expect(shiftsIn(run.log('n1'))).toEqual([0, 2, -3, 2, 0]);
    // Its new process may print a few lines before it is found.
    expect([
      [0, -1, 0],
      [0, -1, 0, -1, 0],
    ]).toContainEqual(shiftsIn(run.log('n2')));
    expect(shiftsIn(run.log('n2').split('etcd Version').at(-1))).toContain(-1);
    expect(shiftsIn(run.log('n3'))).toEqual([0, 24, 0]);
    const ends = run.trace.filter(({ fault, phase }) => fault === 'clock' && phase === 'end');
    expect(ends.map(({ touched }) => touched)).toEqual([1, 1, 1, 1]);
  });
});
