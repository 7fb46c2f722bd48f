import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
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
  ['export default () => { throw new Error("boom") }', 'boom'],
])('a broken plug-in is bad input: %s', async ([text, error]) => {
  const loading = loadPlugin({ path: 'mine.mjs', text });
  await expect(loading).rejects.toThrow(InputError);
  await expect(loading).rejects.toThrow(`the plug-in mine.mjs: ${error}`);
});
