// The shipped JSON Schemas, judged by another library and held against the code that reads the files.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { settingsSchema } from '../../../deployment/settings.ts';
import { drawableKinds } from '../../../faults/index.ts';
import { Generator } from '../../../fuzzer/generator.ts';
import { Random } from '../../../model/random.ts';
import { formatSequenceFile, sequenceFileSchema } from '../../../sequences/sequence-file.ts';
import { ROOT } from '../../support/files.ts';

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
const parseYaml = (text) => parse(text, { merge: true, maxAliasCount: -1, logLevel: 'error' });
const below = (folder, ending) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));

const [SEQUENCE, COMPOSE] = ['sequence', 'compose'].map((name) => {
  const validate = new Ajv().compile(JSON.parse(read('dist/schemas', `${name}.json`)));
  return (data) => (validate(data) ? [] : validate.errors);
});

const NODES = ['n1', 'n2', 'n3', 'n4', 'n5'];
const vocabulary = {
  nodes: [...NODES, 'leader'],
  events: ['leader', 'election'],
  nativeTypes: etcdCodec.nativeTypes,
};

/** A sequence for each fault that the fuzzer can draw, as it would save them. */
function generatedFiles() {
  const timeouts = { heartbeatMs: 100, electionMs: 1000 };
  return drawableKinds().flatMap((kind) => {
    const space = { nodes: NODES, timeouts, transport: etcdCodec, strongestModel: 'forged', faults: [kind] };
    const generator = new Generator(space, new Random(1));
    return generator.isUsable ? [parseYaml(formatSequenceFile(generator.sequence()))] : [];
  });
}

test.for([...below('examples', '.yml'), ...below('test/fixtures/formats', '.yml')])('%s is valid', (path) => {
  const data = parseYaml(read(path));
  expect(('steps' in data ? SEQUENCE : COMPOSE)(data)).toEqual([]);
});

test('the sequences and x-conan blocks in the manual are valid', () => {
  const blocks = ['README.md', ...below('docs', '.md')]
    .flatMap((path) => [...read(path).matchAll(/^```yaml\n((?:version|steps|x-conan):[^`]*)^```/gm)])
    .map(([, text]) => parseYaml(text));
  expect(blocks.length).toBeGreaterThan(5);
  for (const data of blocks) {
    expect(data.steps ? SEQUENCE({ version: 1, ...data }) : COMPOSE(data)).toEqual([]);
  }
});

/** Every way to put something else in place of one value. */
function* changesOf(data, replacements) {
  yield* replacements;
  if (typeof data !== 'object' || data === null) return;
  for (const [key, value] of Object.entries(data)) {
    for (const changed of changesOf(value, replacements)) {
      yield Array.isArray(data) ? data.with(Number(key), changed) : { ...data, [key]: changed };
    }
    if (!Array.isArray(data)) {
      yield Object.fromEntries(Object.entries(data).filter(([other]) => other !== key));
    }
  }
}

const REPLACEMENTS = [null, true, 'false', 0, 1, '3', 0.5, 'n1', 'drop', '1m 30s', [], ['n1'], {}];

/** A short form that the JSON Schema was not told of shows up here. */
function expectNoFalseAlarm(samples, accepts, errorsOf) {
  let accepted = 0;
  for (const sample of samples) {
    expect([accepts(sample), errorsOf(sample)], JSON.stringify(sample)).toEqual([true, []]);
    for (const changed of changesOf(sample, REPLACEMENTS)) {
      if (!accepts(changed)) continue;
      accepted++;
      if (errorsOf(changed).length > 0) expect.fail(`the JSON Schema refuses ${JSON.stringify(changed)}`);
    }
  }
  expect(accepted).toBeGreaterThan(100);
}

test('no sequence that conan-proxy reads is an error in the editor', () => {
  const schema = sequenceFileSchema(vocabulary);
  // JSON has no number as exact as a uint64.
  const stored = ['finding.yml', 'messages.yml'].map((name) =>
    parseYaml(read('test/fixtures/formats/v1', name).replace(/ (\d{16,})/g, ' "$1"')),
  );
  const samples = [
    ...generatedFiles().map((file) => ({ ...file, steps: file.steps.slice(0, 2) })),
    ...stored,
  ];
  expectNoFalseAlarm(samples, (data) => schema.safeParse(data).success, SEQUENCE);
});

const SETTINGS = {
  system: 'etcd',
  codec: 'etcd',
  plugin: './plugin.mjs',
  members: ['n1'],
  'peer-port': 2380,
  'client-port': 2379,
  heartbeat: '50ms',
  'election-timeout': '1s',
  tls: { cert: 'a', key: 'b' },
  'client-tls': { cert: 'a', key: 'b' },
  output: { findings: ['a'], ignore: ['b'] },
  commands: { service: 'tester', ready: ['a'], workload: ['b'], check: ['c'] },
  points: { a: { weight: 2, log: 'b' } },
};

test('no x-conan block that conan-proxy reads is an error in the editor', () => {
  const errorsOf = (settings) => COMPOSE({ 'x-conan': settings });
  expectNoFalseAlarm([SETTINGS], (data) => settingsSchema.safeParse(data).success, errorsOf);
  expect(errorsOf({ 'peer-port': '${PORT}', heartbeat: '${BEAT:-50ms}' })).toEqual([]);
});

test.for([
  'injct: []',
  'inject: [dorp]',
  'inject: [delay]',
  'inject: [{ delay: 500 }]',
  'inject: [{ delay: soon }]',
  'inject: [{ delay: 1s, drop: }]',
  'inject: [{ restart: {} }]',
  'inject: [{ term: { add: one } }]',
  'inject: [], times: 0',
])('the editor marks a step with %s', (rest) => {
  const errorsOf = (text) => SEQUENCE(parseYaml(`{ version: 1, steps: [{ when: { after: 1s }, ${text} }] }`));
  expect(errorsOf('inject: [drop]')).toEqual([]);
  expect(errorsOf(rest)).not.toEqual([]);
});

test('the editor marks mistakes in x-conan, and leaves the rest of the file to Compose', () => {
  const mistakes = [{ 'peer-prot': 1 }, { 'peer-port': 70_000 }, { heartbeat: 50 }, { tls: { cert: 'a' } }];
  for (const settings of mistakes) expect(COMPOSE({ 'x-conan': settings })).not.toEqual([]);
  expect(COMPOSE({ services: { a: {} }, 'x-other': 1 })).toEqual([]);
});

test('the editor takes no key to be read-only', () => {
  const names = readdirSync(join(ROOT, 'dist/schemas'));
  expect(names).not.toEqual([]);
  for (const name of names) {
    expect(readFileSync(join(ROOT, 'dist/schemas', name), 'utf8')).not.toContain('readOnly');
  }
});
