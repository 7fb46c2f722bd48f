import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readPlugin } from '../../../compose/plugin-file.ts';
import { InputError } from '../../../model/errors.ts';
import { loadPlugin } from '../../../targets/plugin.ts';
import { cli } from '../../support/cli.ts';
import { folderWith, parseJsonLines, ROOT } from '../../support/files.ts';

test("the manual's codec decodes its protocol", async () => {
  const [, plugin] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/reference/plugins.md'), 'utf8'));
  const frame = (kind, term) => Buffer.from([kind, 0, 0, 0, 0, 0, 0, 0, term]);
  const cwd = folderWith({
    'plugin.mjs': plugin,
    sent: Buffer.concat([frame(0, 4), frame(2, 5)]),
    answered: frame(1, 4),
  });
  const args = [
    'decode',
    '--plugin',
    'plugin.mjs',
    '--codec',
    'tiny',
    '--dialer',
    'sent',
    '--listener',
    'answered',
  ];
  const { stdout, stderr } = await cli(args, { cwd });
  expect(stderr).toBe('');
  expect(parseJsonLines(stdout).map(({ message, term }) => `${message} ${term}`)).toEqual([
    'heartbeat 4',
    'vote 5',
    'heartbeat-reply 4',
  ]);
});

test.for([
  ['export default {}', 'its default export must be a function'],
  ['export default () => ({})', 'it supplies neither a codec nor a target'],
  ['export default () => ({ codec: { name: "x" } })', 'codec.nativeTypes: '],
  [
    'export default () => ({ target: { name: "x", conect() {} } })',
    'target: unknown key "conect"; did you mean "connect"?',
  ],
  ['export default () => ({ workloads: { x: {} } })', 'workloads.x.generator: '],
  [
    'export default () => ({ workloads: { x: { generator() {}, checks: { async mine() {} } } } })',
    'workloads.x.checks.mine: a check cannot be async',
  ],
  [
    'export default () => ({ workloads: { x: { generator() {}, checks: { linearizability: () => [] } } } })',
    'there is already another check named "linearizability"',
  ],
  [
    'export default () => ({ workloads: { x: { generator() {}, operations: { read: { access: "read", perform() {} } } } } })',
    'there is already another operation named "read"',
  ],
  ['export default (kit) => ({ workloads: { none: kit.inserts } })', 'workloads: the names none and command'],
  [
    'export default () => ({ workloads: { x: { generator() {}, operations: { drop: { access: "write", perform() {}, step() {} } } } } })',
    'the operation "drop" cannot be a step',
  ],
  ['export default () => { throw new Error("boom") }', 'boom'],
])('a broken plug-in is bad input: %s', async ([text, error]) => {
  const loading = loadPlugin({ path: 'mine.mjs', text });
  await expect(loading).rejects.toThrow(InputError);
  await expect(loading).rejects.toThrow(`the plug-in mine.mjs: ${error}`);
});

test('a plug-in may import packages and files, and have a require of its own', async () => {
  const folder = folderWith({
    'plugin.mjs': `
      import { createRequire } from 'node:module';
      import { name } from './lib/name.mjs';
      const require = createRequire('/');
      export default () => ({ target: { name: name + require('node:path').sep } });`,
    'lib/name.mjs': "export { name } from 'named';",
    'node_modules/named/index.js': "exports.name = require('path').basename('/a/mine');",
  });
  expect((await loadPlugin(readPlugin(join(folder, 'plugin.mjs')))).target.name).toBe('mine/');
});

test.for([
  ["\nimport 'absent';", 'plugin.mjs:2: Could not resolve "absent"'],
  ['export default (', 'plugin.mjs:1: Unexpected end of file'],
])('a plug-in that cannot be bundled is bad input: %s', ([text, error]) => {
  const path = join(folderWith({ 'plugin.mjs': text }), 'plugin.mjs');
  expect(() => readPlugin(path)).toThrow(InputError);
  expect(() => readPlugin(path)).toThrow(`the plug-in ${path}: ${error}`);
});
