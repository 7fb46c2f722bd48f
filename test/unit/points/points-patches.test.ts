/** From source to proposals: each patch must apply, compile and change nothing but the reports. */
import { execFileSync, execSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { points } from '../../../api/index.ts';
import { settingsSchema } from '../../../deployment/settings.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { startModelServer } from '../../support/model-server.ts';
import { needPrograms } from '../../support/needs.ts';

/** `run` builds against the real client in $CLIENTS, and runs the program. */
const PROGRAMS = [
  {
    file: 'go/node.go',
    functions: ['lead', 'step'],
    needs: 'go',
    run: 'go mod edit -require conan@v0.0.0 -replace conan="$CLIENTS/go" && CGO_ENABLED=0 go build -buildvcs=false -o node && ./node 2>&1 | sed -E "s|^[0-9/]{10} [0-9:]{8}||"',
  },
  {
    file: 'c/node.c',
    functions: ['step'],
    needs: 'cc',
    run: 'cc -std=c99 -Wall -Werror -pthread -I"$CLIENTS/c" node.c "$CLIENTS/c/conan.c" -o node && ./node',
  },
  {
    file: 'cpp/node.cpp',
    functions: ['twice', 'Node', 'Node<Term>::step'],
    needs: 'g++',
    run: 'g++ -Wall -Werror -pthread -I"$CLIENTS/c" node.cpp -x c "$CLIENTS/c/conan.c" -o node && ./node',
  },
  {
    file: 'java/Node.java',
    functions: ['Node', 'step'],
    needs: 'javac',
    run: `javac -d out -sourcepath "$CLIENTS/java/src/main/java" Node.java && java -cp out '-Djava.util.logging.SimpleFormatter.format=%5$s%n' cluster.Node 2>&1`,
  },
  {
    file: 'rust/node.rs',
    functions: ['first_term', 'step'],
    needs: 'rustc',
    run: 'rustc --edition 2021 --crate-type lib --crate-name conan_client "$CLIENTS/rust/src/lib.rs" && rustc --edition 2021 --extern conan_client=libconan_client.rlib node.rs && ./node',
  },
];

async function findIn(dir: string) {
  const { endpoint } = await startModelServer();
  return points({ dir, endpoint, model: 'marks', out: folderWith() });
}

function apply(dir: string, patch: string | undefined) {
  execFileSync('git', ['-C', dir, 'apply'], { input: readFileSync(patch!), stdio: 'pipe' });
}

describe.for(PROGRAMS)('$file', ({ file, functions, needs, run }) => {
  const [language, name] = file.split('/');

  function copy() {
    const dir = folderWith();
    cpSync(join(ROOT, 'test/fixtures/points', language), dir, { recursive: true });
    return dir;
  }

  test('has each marked statement, in its function and with the right proposal', async () => {
    const dir = copy();
    const marked = readFileSync(join(dir, name), 'utf8')
      .split('\n')
      .flatMap((text, row) => {
        const [, kind, note] = / @(\w+) ?(\w*)/.exec(text) ?? [];
        return kind ? { line: row + 1, kind, via: { logs: 'log', none: 'none' }[note] ?? 'patch' } : [];
      });
    const found = await findIn(dir);
    expect(found.points).toMatchObject(marked);
    expect([...new Set(found.points.map((point) => point.function))]).toEqual(functions);
    const settings = settingsSchema.parse(parse(readFileSync(found.override!, 'utf8'))['x-conan']);
    expect(Object.keys(settings.points!)).toEqual(
      found.points.filter(({ via }) => via !== 'none').map(({ name }) => name),
    );
  });

  test(
    'behaves alike once patched, and prints what the pattern matches',
    { timeout: 300_000 },
    async (context) => {
      needPrograms(context, 'git', needs);
      const dir = copy();
      const env = { ...process.env, CLIENTS: join(ROOT, 'clients') };
      const output = () => execSync(run, { cwd: dir, env, encoding: 'utf8', stdio: 'pipe' });
      const before = output();
      const found = await findIn(dir);
      apply(dir, found.patch);
      expect(output()).toBe(before);

      const source = readFileSync(join(dir, name), 'utf8');
      for (const point of found.points) {
        expect(source.includes(`("${point.name}")`)).toBe(point.via === 'patch');
        if (point.via === 'log') {
          expect(before.split('\n').filter((line) => RegExp(point.log).test(line))).toHaveLength(1);
        }
      }
    },
  );
});

test.for([
  { what: 'CRLF and a byte order mark', start: '\xef\xbb\xbf', lineBreak: '\r\n', comment: '\xe2\x82\xac' },
  { what: 'bytes that are not UTF-8', start: '', lineBreak: '\n', comment: '\xd6\xf7\xbd\xda' },
])('a patch keeps $what, and a missing last line break', async ({ start, lineBreak, comment }, context) => {
  needPrograms(context, 'git');
  const bytes = (...lines: string[]) => Buffer.from(start + lines.join(lineBreak), 'latin1');
  const path = 'a folder/nœud "1".c';
  const dir = folderWith({
    [path]: bytes('void f(void) {', '\trole = 1; // @role', `/* ${comment} */ term++; // @term`, '}'),
  });
  apply(dir, (await findIn(dir)).patch);
  expect(readFileSync(join(dir, path))).toEqual(
    bytes(
      '#include "conan.h"',
      'void f(void) {',
      '\tconan_point("role-f");',
      '\trole = 1; // @role',
      `/* ${comment} */ conan_point("term-f"); term++; // @term`,
      '}',
    ),
  );
});

test("in a repository's subfolder, a second run adds only what is new", async (context) => {
  needPrograms(context, 'git');
  const root = folderWith({ 'raft/a.go': 'package a\n\nfunc f() {\n\trole = 1 // @role\n\trole = 2\n}\n' });
  execFileSync('git', ['init', '--quiet', root]);
  const [dir, path] = [join(root, 'raft'), join(root, 'raft/a.go')];
  apply(dir, (await findIn(dir)).patch);
  writeFileSync(path, readFileSync(path, 'utf8').replace('= 2', '= 2 // @role'));

  const again = await findIn(dir);
  expect(again.points).toMatchObject([
    { name: 'role-f', via: 'client' },
    { name: 'role-f-2', via: 'patch' },
  ]);
  apply(dir, again.patch);
  expect(readFileSync(path, 'utf8').match(/conan/g)).toHaveLength(3);
});

test('points with one pattern share a name, and say what else it matches', async () => {
  const source = `package a
func f() {
	r.logger.Warn("stepping down")
	role = 0 // @role
	term++ // @term
}
func g() {
	r.logger.Warn("not stepping down yet")
}`;
  const found = await findIn(folderWith({ 'a.go': source }));
  expect(found.points).toMatchObject(Array(2).fill({ name: 'role-f', alsoMatches: ['a.go:8'] }));
  expect(parse(readFileSync(found.override!, 'utf8'))).toEqual({
    'x-conan': { points: { 'role-f': { weight: 3, log: 'stepping down' } } },
  });
  expect(found.patch).toBeUndefined();
});
