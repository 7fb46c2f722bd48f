/** `conan-proxy points` against a stand-in for a model server that misbehaves. */
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { points } from '../../../api/index.ts';
import { OutFolder } from '../../../points/out-folder.ts';
import { ProgressLine } from '../../../report/text/progress-line.ts';
import { cli, startCli } from '../../support/cli.ts';
import { folderWith, parseJsonLines, ROOT } from '../../support/files.ts';
import { byMarks, startModelServer, type Reaction } from '../../support/model-server.ts';

const SOURCE = `package raft

func (n *Node) becomeLeader() {
	// A comment is no statement.
	n.role = leader // @role
	n.term++ // @term
}

func (n *Node) tick() {
	n.logger.Warn("the leader is silent") // @timeout
}

func (n *Node) name() string {
	return n.id
}
`;
const LINES = [5, 6, 10];
const KEY = 'made-up-key-for-this-test';

async function setUp(react?: Parameters<typeof startModelServer>[0]) {
  const server = await startModelServer(react);
  const cwd = folderWith({ 'src/node.go': SOURCE });
  const options = {
    dir: join(cwd, 'src'),
    endpoint: server.endpoint,
    model: 'small',
    out: join(cwd, 'conan-points'),
  };
  const args = ['points', 'src', '--endpoint', server.endpoint, '--model', 'small'];
  const lines = async (more = {}) => (await points({ ...options, ...more })).points.map(({ line }) => line);
  return { ...server, cwd, options, args, lines };
}

test('lists the points, writes the proposals, and asks nothing twice', async () => {
  const { args, cwd, asked } = await setUp();
  const first = await cli(args, { cwd, env: { CONAN_API_KEY: '', OPENAI_API_KEY: KEY } });
  expect(first).toMatchObject({ status: 0, stderr: expect.stringContaining('0 of 3 | 0 points') });
  expect(first.stdout).toContain('node.go:5: role: marked\n    role-become-leader needs the patch\n');
  expect(first.stderr).toContain('git -C src apply < conan-points/points.patch');
  expect(asked[0]).toMatchObject({ url: '/v1/chat/completions', body: { model: 'small' } });
  expect(asked[0].headers.authorization).toBeUndefined();
  expect(readFileSync(join(cwd, 'src/node.go'), 'utf8')).toBe(SOURCE);

  // Moving a function does not change the question about it.
  writeFileSync(join(cwd, 'src/node.go'), `\n${SOURCE}`);
  const second = await cli([...args, '--json'], { cwd });
  expect(asked).toHaveLength(3);
  expect(parseJsonLines(second.stdout)[2]).toEqual({
    file: 'node.go',
    line: 11,
    function: 'tick',
    kind: 'timeout',
    reason: 'marked',
    name: 'timeout-tick',
    weight: 2,
    via: 'log',
    log: 'the leader is silent',
    alsoMatches: [],
  });
});

test('with no endpoint named, or with --dry-run, nothing is sent', async () => {
  const { args, cwd, asked, endpoint } = await setUp();
  const refused = await cli(['points', 'src', '--model', 'small'], {
    cwd,
    env: { OPENAI_BASE_URL: endpoint },
  });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('--endpoint') });
  expect(await cli([...args, '--dry-run'], { cwd })).toMatchObject({
    status: 0,
    stdout: 'node.go: 3 functions, 3 questions\n',
  });
  expect(asked).toEqual([]);
  expect(existsSync(join(cwd, 'conan-points'))).toBe(false);
});

test.for(['SIGINT', 'SIGKILL'] as const)('goes on after %s where it stopped', async (signal) => {
  const { args, cwd, asked, lines } = await setUp((question, number) =>
    number === 2 ? 'hang' : byMarks(question),
  );
  const { child, ended } = startCli(args, { cwd });
  await vi.waitUntil(() => asked.length === 2, { timeout: 50_000 });
  child.kill(signal);
  const stopped = await ended;
  if (signal === 'SIGINT') {
    expect(stopped).toMatchObject({ status: 3, stderr: expect.stringContaining('to go on') });
  }
  expect(await lines()).toEqual(LINES);
  expect(asked.map(({ code }) => /(\w+)\(\)/.exec(code)![1])).toEqual([
    'becomeLeader',
    'tick',
    'tick',
    'name',
  ]);
});

test('the key is sent, and neither printed nor stored even if the server repeats it', async () => {
  const { args, cwd, asked, options } = await setUp((_, number) =>
    number === 1
      ? { says: JSON.stringify([{ line: 3, kind: 'role', reason: KEY }]) }
      : { status: 401, body: `wrong key ${KEY}` },
  );
  const { status, output } = await cli(args, { cwd, env: { CONAN_API_KEY: `${KEY}\n` } });
  expect(asked[0].headers.authorization).toBe(`Bearer ${KEY}`);
  expect({ status, output }).toEqual({
    status: 2,
    output: expect.stringContaining('wrong key [key]; check CONAN_API_KEY'),
  });
  const [entry] = readdirSync(join(options.out, 'cache'));
  expect(output + readFileSync(join(options.out, 'cache', entry), 'utf8')).not.toContain(KEY);
});

test('only valid items survive, as harmless text; an answer without a list is reported and asked for again', async () => {
  const items = [
    { line: '3', kind: 'Role', reason: 'red \x1b[31m\n+evil()\u202e' },
    { line: 3, kind: 'term', reason: 'repeated' },
    ...[2, 5, 99, -1, 3.5].map((line) => ({ line, kind: 'role', reason: 'no statement' })),
    { line: 4, kind: 'weather', reason: 'no such kind' },
    null,
  ];
  const answers = [
    `<think>{hm}</think>Sure {!}\n\`\`\`json\n${JSON.stringify({ points: items })}\n\`\`\``,
    'I cannot say.',
    '[]',
  ];
  const { args, cwd, asked, options, lines } = await setUp((question, number) =>
    number <= 3 ? { says: answers[number - 1] } : byMarks(question),
  );
  const { status, stdout, stderr } = await cli(args, { cwd });
  expect(status).toBe(3);
  expect(stdout).toBe('node.go:5: role: red [31m +evil()\n    role-become-leader needs the patch\n');
  expect(stderr).toContain('node.go:10: tick was not examined');
  expect(stderr).toContain('8 invalid or repeated items discarded');
  expect(readFileSync(join(options.out, 'points.patch'), 'utf8')).not.toContain('evil');
  expect(await lines()).toEqual([5, 10]);
  expect(asked).toHaveLength(4);
});

test('waits as long as Retry-After says, and tries again after a 5xx, a reset and a timeout', async () => {
  const past = new Date(0).toUTCString();
  const failures: Record<number, Reaction> = {
    1: { status: 429, headers: { 'retry-after': '2' } },
    2: { status: 503, headers: { 'retry-after': past } },
    4: 'reset',
    6: 'hang',
  };
  const { asked, lines } = await setUp((question, number) => failures[number] ?? byMarks(question));
  expect(await lines({ timeoutMs: 3000 })).toEqual(LINES);
  expect(asked[1].ms - asked[0].ms).toBeGreaterThan(1900);
});

test.for([
  [{ status: 500, headers: { 'retry-after': '0' } }, 'EnvironmentError', 'gave up after 7 attempts'],
  [{ status: 429, headers: { 'retry-after': '86400' } }, 'EnvironmentError', 'it asks us to wait 86400s'],
  [{ status: 200, body: '<html>' }, 'EnvironmentError', 'not a chat completion'],
  [{ status: 404, body: 'no such model' }, 'InputError', 'no such model; check --endpoint and --model'],
] as const)('stops every job at %j', async ([reaction, name, message]) => {
  const { lines } = await setUp(({ code }) => (code.includes('tick') ? reaction : 'hang'));
  await expect(lines({ jobs: 3 })).rejects.toMatchObject({ name, message: expect.stringContaining(message) });
});

test('follows no redirect, and does not wait for a server that was never there', async () => {
  const elsewhere = await startModelServer();
  const { lines } = await setUp(() => ({
    status: 307,
    headers: { location: `${elsewhere.endpoint}/chat/completions` },
  }));
  await expect(lines()).rejects.toThrow('HTTP 307');
  expect(elsewhere.asked).toEqual([]);
  await elsewhere.close();
  await expect(lines({ endpoint: elsewhere.endpoint })).rejects.toThrow(/ECONNREFUSED [\d.:]+$/);
});

test('does without a schema where the server takes none', async () => {
  const { asked, lines } = await setUp((question) =>
    question.body.response_format ? { status: 400 } : byMarks(question),
  );
  expect(await lines()).toEqual(LINES);
  expect(asked).toHaveLength(4);
});

test.for<Reaction>([
  { status: 400, body: 'the request exceeds the available context size' },
  { says: '{"points":[{"li', finish: 'length' },
])('divides what does not fit the model, and reports what cannot be divided: %j', async (tooLong) => {
  const { options } = await setUp((question) =>
    /^3: [^]*^4: |tick/m.test(question.code) ? tooLong : byMarks(question),
  );
  expect(await points(options)).toMatchObject({
    points: [{ line: 5 }, { line: 6 }],
    unanswered: [{ function: 'tick' }],
  });
});

test('another model and a damaged cache entry are asked again', async () => {
  const { asked, options, lines } = await setUp();
  await lines();
  writeFileSync(join(options.out, 'cache', readdirSync(join(options.out, 'cache'))[0]), '{"ver');
  expect(await lines()).toEqual(LINES);
  expect(asked).toHaveLength(4);
  await lines({ model: 'large' });
  expect(asked).toHaveLength(7);
});

test('reads a cache entry of version 1', () => {
  const out = folderWith();
  cpSync(join(ROOT, 'test/fixtures/formats/v1/points'), out, { recursive: true });
  expect(new OutFolder(out).recall({})).toEqual({ text: '{"points":[]}' });
});

test('bad input names its cause', async () => {
  const { options, lines, endpoint, asked } = await setUp();
  const cases = [
    [{ endpoint: 'localhost:8080' }, 'expected an http or https URL'],
    [{ endpoint: endpoint.replace('//', '//me:secret@') }, 'put the key in CONAN_API_KEY'],
    [{ model: undefined }, '--model'],
    [{ dir: join(options.dir, 'absent') }, 'no such folder'],
    [{ dir: join(options.dir, 'node.go') }, 'is a file'],
    [{ only: ['*.rs'] }, 'found no Go, C, C++, Java or Rust function'],
    [{ out: join(options.dir, 'node.go') }, '--out: cannot make'],
  ] as const;
  for (const [wrong, message] of cases) {
    await expect(lines(wrong)).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringContaining(message),
    });
  }
  expect(asked).toEqual([]);
});

test('on a terminal, progress is one line that stays below the warnings', () => {
  let written = '';
  const progress = new ProgressLine({
    isTTY: true,
    columns: 80,
    write: (text) => Boolean((written += text)),
  });
  progress.show('1 of 2');
  progress.write('warning\n');
  progress.end();
  expect(written.split('\r\x1b[K')).toEqual(['', '1 of 2', 'warning\n1 of 2', '']);
});
