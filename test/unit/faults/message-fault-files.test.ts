// How files spell the faults on messages, and what is refused before a cluster starts.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { consulCodec } from '../../../codecs/hashicorp/index.ts';
import { tcpCodec } from '../../../codecs/tcp/index.ts';
import { readYamlFile } from '../../../compose/read-file.ts';
import { formatSequenceFile, readSequence } from '../../../sequences/sequence-file.ts';
import { isWellFormed } from '../../../sequences/well-formed.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { ROOT } from '../../support/files.ts';

const nodes = ['n1', 'n2', 'n3'];
const vocabularyOf = (codec, more = {}) => ({
  ...codec,
  transport: codec,
  nodes,
  events: ['leader'],
  ...more,
});
const read = (text, vocabulary = vocabularyOf(etcdCodec)) =>
  readSequence(new YamlFile('faults.yml', text), vocabulary);
const withStep = (when, inject) => `version: 1\nsteps:\n  - when: { ${when} }\n    inject: [${inject}]\n`;
const SENDING = 'at: before-leader-send';

test('the released sample opens, and is written back as it was read', () => {
  const sequence = readSequence(
    readYamlFile(join(ROOT, 'test/fixtures/formats/v1/messages.yml')),
    vocabularyOf(etcdCodec),
  );
  expect(sequence[0].when.where).toEqual([
    { field: 'term', test: 'above', value: '1' },
    { field: 'term', test: 'below', value: '18446744073709551615' },
    { field: 'frame', test: 'equal', value: 'compact' },
    { field: 'reject', test: 'equal', value: 'false' },
  ]);
  expect(sequence.flatMap(({ inject }) => inject)).toEqual([
    { kind: 'duplicate', ms: 0 },
    { kind: 'duplicate', ms: 200 },
    { kind: 'reorder', behind: 2, forMs: 500 },
    { kind: 'index', change: 'add', amount: '-1' },
    { kind: 'commit', change: 'set', amount: '7' },
    { kind: 'reject', value: true },
    { kind: 'hold' },
    { kind: 'reset' },
    { kind: 'hold', name: 'acks', match: { message: 'MsgAppResp', to: 'new' }, overtake: true },
    { kind: 'write', node: 'new', key: 'a', wait: true },
    { kind: 'release', hold: 'acks', count: 2 },
    { kind: 'release', through: 'read-index' },
    { kind: 'release' },
    { kind: 'reset', node: 'n1', peer: 'n2' },
    { kind: 'read', node: 'n1', key: 'x' },
    { kind: 'cas', node: 'n2', key: 'x' },
  ]);
  expect(read(formatSequenceFile(sequence))).toEqual(sequence);
});

test.for([
  ['reorder', 'reorder: { behind: 1, for: 1s }'],
  ['reorder: "3"', 'reorder: { behind: 3 }'],
  ['reject', 'granted: False'],
  ['granted', 'reject: "false"'],
  ['hold: h, release: h', 'hold: { name: h }, release: { hold: h }'],
  ['hold: { to: N2, where: { Reject: TRUE } }', 'hold: { to: n2, where: { reject: { equal: true } } }'],
])('%s reads like %s', ([short, long]) => {
  expect(read(withStep(SENDING, short))).toEqual(read(withStep(SENDING, long)));
});

test.for([
  [`${SENDING}, where: { comit: 3 }`, '', 'unknown field "comit"; did you mean "commit"?'],
  [`${SENDING}, where: { term: { over: 3 } }`, '', 'unknown key "over"'],
  [`${SENDING}, where: { term: {} }`, '', 'expected "equal", "above" or "below"'],
  [`${SENDING}, where: { term: high }`, '', 'expected a whole number, not "high"'],
  [`${SENDING}, where: { reject: 1 }`, '', 'expected true or false'],
  [`${SENDING}, node: n1`, '', 'expected one of'],
  ['event: leader, node: n9', '', 'unknown node "n9"'],
  ['event: leader, as: n1', '', '"n1" already names a role or a service'],
  ['after: 1s', 'hold', 'hold needs to know what to hold'],
  ['after: 1s', 'hold: { from: old }', 'unknown node "old"'],
  ['after: 1s', 'reset', 'reset needs a connection'],
  ['after: 1s', 'reset: { peer: n1 }', '"peer" needs a "node"'],
  ['after: 1s', 'duplicate', 'duplicate needs a message to act on'],
  ['after: 1s', 'write: { node: n1, key: "a b" }', 'expected a key of at most 40'],
  [SENDING, 'hold: a, release: b', 'the steps before leave no hold named "b"'],
  [SENDING, 'hold: { overtake: true, copies: true }', 'not both'],
  [SENDING, 'hold, release, release', 'the steps before leave no hold'],
  [SENDING, 'hold, release: { count: 1, through: vote }', 'not both'],
  [
    `${SENDING}, message: heartbeat`,
    'index: { add: 1 }',
    'in this protocol heartbeat has no index to rewrite',
  ],
])('{ %s } with [%s] is a mistake', ([when, inject, error]) => {
  expect(() => read(withStep(when, inject))).toThrow(error);
});

test.for([
  ['duplicate', consulCodec, 'this protocol allows no duplicate'],
  ['reorder', consulCodec, 'this protocol lets no message overtake another'],
  ['hold: { overtake: true }', consulCodec, 'this protocol lets no message overtake another'],
  ['hold: { copies: true }', consulCodec, 'this protocol allows no duplicate'],
  ['commit: { add: 1 }', tcpCodec, "this protocol's codec cannot rewrite commit"],
  ['read: { node: n1 }', tcpCodec, 'read needs a client, and there is none'],
])('%s is refused where it cannot be made', ([inject, codec, error]) => {
  const vocabulary = vocabularyOf(codec, { clientProblem: 'there is none' });
  expect(() => read(withStep(SENDING, inject), vocabulary)).toThrow(`faults.yml:4: inject: ${error}`);
});

test('a sequence that lost a hold or a kept name is not well formed', () => {
  const sequence = read(`version: 1
steps:
  - { when: { event: leader, as: new }, inject: [] }
  - { when: { after: 1s }, inject: [hold: { to: n1 }] }
  - { when: { after: 1s }, inject: [release, read: { node: new }] }`);
  expect(isWellFormed(sequence, { nodes })).toBe(true);
  expect(sequence.map((_, step) => isWellFormed(sequence.toSpliced(step, 1), { nodes }))).toEqual([
    false,
    false,
    true,
  ]);
});
