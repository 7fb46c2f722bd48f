// What is beyond a limit is refused at once, with the limit named. docs/reference/commands.md lists them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RunFolder } from '../../../campaign/store/run-folder.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { readYamlFile } from '../../../compose/read-file.ts';
import { InputError } from '../../../model/errors.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';

const fileWith = (text) => join(folderWith({ 'given.yml': text }), 'given.yml');
const nested = (levels) => `${'['.repeat(levels)}${']'.repeat(levels)}`;
const listOf = (count, item) => `[${Array(count).fill(item).join()}]`;

test.for([
  ['a large file', `# ${'x'.repeat(8 * 2 ** 20)}`, 'larger than the limit of 8 MiB'],
  ['deep nesting', nested(102), 'deeper than the limit of 100 levels'],
  ['nesting beyond the stack', nested(20_000), 'deeper than the limit of 100 levels'],
  ['an alias inside its own anchor', '&a [*a]', 'deeper than the limit of 100 levels'],
  [
    'aliases of aliases',
    Array.from({ length: 9 }, (_, n) => `a${n}: &a${n} ${listOf(9, n ? `*a${n - 1}` : 'x')}`).join('\n'),
    'more than the limit of 10000 times',
  ],
  [
    'many uses of a large anchor',
    `a: &a ${listOf(2000, 1)}\nb: ${listOf(600, '*a')}`,
    'limit of 1000000 values',
  ],
])('%s is refused', ([, text, cause]) => {
  const read = () => readYamlFile(fileWith(text));
  expect(read).toThrow(InputError);
  expect(read).toThrow(cause);
});

test('a block that 500 services share is within the limits', () => {
  const services = Array.from({ length: 500 }, (_, n) => `  s${n}: { <<: *shared }`).join('\n');
  const text = `x-shared: &shared { image: x, command: ${listOf(100, 'word')} }\nservices:\n${services}`;
  expect(loadDeployment([fileWith(text)], {}).services).toHaveLength(500);
});

test('a cluster has at most 31 members', async () => {
  const clusterOf = (scale) =>
    detectCluster(
      loadDeployment(
        [fileWith(`services: { n: { command: etcd --listen-peer-urls http://n:1, scale: ${scale} } }`)],
        {},
      ),
    );
  expect((await clusterOf(31)).members).toHaveLength(31);
  await expect(clusterOf(32)).rejects.toThrow('found 32 etcd members, and a cluster has 1 to 31');
});

test('a trace that reaches its limit keeps the lines before', () => {
  const folder = new RunFolder(folderWith(), 2 ** 20);
  folder.append('trace.jsonl', 'first\n');
  expect(() => folder.append('trace.jsonl', 'x'.repeat(2 ** 20))).toThrow(
    /trace.jsonl: it has reached the limit of/,
  );
  folder.close();
  expect(readFileSync(join(folder.path, 'trace.jsonl'), 'utf8')).toBe('first\n');
});
