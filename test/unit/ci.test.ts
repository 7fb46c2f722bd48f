/** `.ci/run`, with an `npm` that runs vitest on a few tests of known outcome. */
import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT } from '../support/files.ts';

const NPM = `#!/bin/sh
test "$1" = test || { printf 'lint says'; exit "$LINT_STATUS"; }
shift 2
cd "$(dirname "$0")" && exec "$VITEST_PROGRAM" run --globals "$@"`;

const GOOD = { 'good.test.js': "test('a', () => {}); test('b', () => {}); test.skip('c', () => {});" };
const BAD = { 'bad.test.js': "test('d', () => expect(1).toBe(2));", 'broken.test.js': 'throw new Error();' };

test.for([
  ['all is well', GOOD, 0, '2 passed, 0 failed, 1 skipped', 0],
  ['the lint fails', GOOD, 1, '2 passed, 0 failed, 1 skipped', 1],
  ['a test fails and a file does not load', { ...GOOD, ...BAD }, 0, '2 passed, 2 failed, 1 skipped', 1],
  ['the set-up fails', { npm: '#!/bin/sh\nexit 3' }, 0, '0 passed, 0 failed, 0 skipped', 1],
])('the last line counts the tests when %s', ([, files, lintStatus, line, expected]) => {
  const folder = folderWith({ npm: NPM, ...files });
  chmodSync(join(folder, 'npm'), 0o755);
  const env = {
    PATH: [folder, process.env.PATH].join(delimiter),
    VITEST_PROGRAM: join(ROOT, 'node_modules/.bin/vitest'),
    LINT_STATUS: String(lintStatus),
  };
  const { status, stdout } = spawnSync(join(ROOT, '.ci/run'), { env, encoding: 'utf8' });
  expect(stdout.match(/^FAILED .*/gm)?.map((name) => basename(name)) ?? []).toEqual(
    'bad.test.js' in files ? ['broken.test.js', 'FAILED d'] : [],
  );
  expect([status, stdout.split('\n').slice(-2)]).toEqual([expected, [line, '']]);
});
