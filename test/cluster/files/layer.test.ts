/** Real programs on the file layer, in a sandbox of its own and with no cluster. */
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { FileLayer } from '../../../dist/runtime/files/layer.js';
import { exitOf, killGroup } from '../../../dist/runtime/host/programs.js';
import { Workspace } from '../../../dist/runtime/host/workspace.js';
import { Sandbox } from '../../../dist/runtime/local/sandbox.js';
import { folderWith } from '../../support/files.ts';
import { needFuse, needPrograms } from '../../support/needs.ts';

beforeEach(needFuse);

/** Mounts a folder with these files, which its one member sees as /data. */
async function mounted(files = {}) {
  const source = folderWith(files);
  const workspace = new Workspace({ out: source, runtime: 'local' });
  const sandbox = await Sandbox.create(workspace);
  const layer = new FileLayer();
  const [reached, activity, errors, children] = [[], [], [], []];
  const observer = {
    reach: (event) => new Promise((goOn) => reached.push({ event, goOn })),
    onActivity: ({ operation, pattern }) => activity.push(`${operation} ${pattern}`),
    onError: (error) => errors.push(error),
  };
  const kill = () => Promise.all(children.map(({ child, ended }) => (killGroup(child), ended)));
  onTestFinished(async () => {
    await kill();
    await layer.stop();
    await workspace.release();
    expect(errors).toEqual([]);
  });
  await layer.start(
    sandbox.launchFileServer(1),
    [{ node: 'n1', target: '/data', source, path: '' }],
    observer,
    observer,
  );

  const shell = (script: string) => ['/bin/sh', '-ec', `cd "$0"; ${script}`, source];
  /** Starts a script, and gives what it has printed so far. */
  const start = (script: string) => {
    const child = sandbox.launch(shell(script));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (bytes) => (output += bytes));
    children.push({ child, ended: exitOf(child) });
    return () => output;
  };
  const cut = (seed?: number) => layer.nemesis(() => ({ operate: kill })).start({ node: 'n1', seed });
  return { layer, reached, activity, start, kill, cut, run: (script: string) => sandbox.run(shell(script)) };
}

const printed = (output: () => string, pattern: RegExp) =>
  vi.waitFor(() => expect(output()).toMatch(pattern), { timeout: 60_000 });

test('it serves the files that were there, and the usual operations', async () => {
  const { run } = await mounted({ 'old/a': 'kept' });
  const script = `mkdir many; for n in $(seq 300); do : > many/a-long-name-$n; done; ls many | wc -l; rm -r many
    ln old/a hard; ln -s hard soft; mv old new; chmod 640 soft; touch -d @5 hard; stat -c '%h %a %Y' new/a
    fallocate -l 8 hard; wc -c < soft; truncate -s 2 soft; flock hard cat new/a; echo
    flock hard flock -n hard true || echo locked; rmdir new 2>/dev/null || ls`;
  expect((await run(script)).split('\n')).toEqual([
    '300',
    '2 640 5',
    '8',
    'ke',
    'locked',
    'hard',
    'new',
    'soft',
    '',
  ]);
});

test('a cut loses what was not synced, though the kernel had read it', async () => {
  const { run, cut } = await mounted({ plain: 'old', sync: 'old', dsync: 'old' });
  await run(`for flag in sync dsync; do printf new | dd of=$flag oflag=$flag conv=notrunc 2>&1; done
    printf newer | dd of=plain conv=notrunc 2>&1; echo x > unsynced; cat *`);
  expect(await cut()).toMatchObject({ touched: 1, lostBytes: 7 });
  expect(await run('grep . *')).toBe('dsync:new\nplain:old\nsync:new\n');
});

test('an operation waits for the observer, and has no effect if its process is killed meanwhile', async () => {
  const { layer, reached, activity, start, kill, run } = await mounted({ a: '', b: '' });
  await layer.watch([{ at: 'after-file-rename', path: 'a' }, { at: 'before-file-unlink' }]);
  const output = start('echo x > 12.log; mv a c; echo moved; exec rm b');
  await vi.waitUntil(() => reached[0], { timeout: 60_000 });
  expect(reached[0].event).toEqual({ node: 'n1', at: 'after-file-rename', paths: ['/data/a', '/data/c'] });
  expect(output()).toBe('');
  reached[0].goOn();
  await vi.waitUntil(() => reached[1], { timeout: 60_000 });
  await kill();
  reached[1].goOn();
  expect([output(), await run('ls'), activity]).toEqual(['moved\n', '12.log\nb\nc\n', ['write *.log']]);
});

test.for(['delete', 'wal'])(
  'SQLite keeps every commit through partial losses (%s)',
  async (mode, context) => {
    needPrograms(context, 'sqlite3');
    const { run, start, cut } = await mounted();
    await run(
      `sqlite3 db 'pragma journal_mode=${mode}; create table t(n integer primary key, filler)'; sync .`,
    );
    const insert = 'insert into t(filler) values (randomblob(3000)); select max(n) from t;';
    for (let seed = 0; seed < 5; seed++) {
      const output = start(`yes '${insert}' | sqlite3 -cmd 'pragma synchronous=extra' db`);
      await printed(output, /(\d+\n){20}/);
      await cut(seed);
      const [check, rows] = (await run(`sqlite3 db 'pragma integrity_check; select count(*) from t'`)).split(
        '\n',
      );
      expect(check).toBe('ok');
      expect(Number(rows)).toBeGreaterThanOrEqual(Number(output().trim().split('\n').at(-1)));
    }
  },
);

const MAPPER = `
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel.MapMode;

class Mapper {
  public static void main(String[] args) throws Exception {
    var map = new RandomAccessFile("mapped", "rw").getChannel().map(MapMode.READ_WRITE, 0, 12);
    map.put("forced".getBytes());
    map.force();
    map.put("-later".getBytes());
    System.out.println("ready");
    System.in.read();
  }
}`;

test.for([
  ['kill', 'forced-later'],
  ['cut', 'forced\0\0\0\0\0\0'],
] as const)('after a %s, the mapped file of a JVM holds %j', async ([ending, left], context) => {
  needPrograms(context, 'java', 'javac');
  const files = await mounted({ 'Mapper.java': MAPPER });
  await printed(files.start('exec java Mapper.java'), /ready/);
  await files[ending]();
  expect(await files.run('cat mapped')).toBe(left);
});
