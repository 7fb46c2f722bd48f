import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readYamlFile } from '../../../compose/read-file.ts';
import { InputError } from '../../../model/errors.ts';
import { formatSequenceFile, readReplaySettings, readSequence } from '../../../sequences/sequence-file.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needShared } from '../../support/needs.ts';

const VOCABULARY = { nodes: ['n1', 'n2', 'n3', 'leader'], nativeTypes: ['MsgApp'], events: ['election'] };
const read = (text, vocabulary = VOCABULARY) => readSequence(new YamlFile('faults.yml', text), vocabulary);
const withStep = (when, inject) => `version: 1\nsteps:\n  - when: { ${when} }\n    inject: [${inject}]\n`;

describe('version 1, as released', () => {
  const file = readYamlFile(join(ROOT, 'test/fixtures/formats/v1/finding.yml'));

  test('opens whole', () => {
    expect(readReplaySettings(file)).toMatchObject({
      compose: ['../cluster.yml'],
      runtime: 'local',
      workload: 'kv',
      seed: 7,
      seen: [{ oracle: 'unexpected-output', check: 'panic', model: 'forged' }],
    });
    expect(readSequence(file, VOCABULARY)).toEqual([
      {
        when: { kind: 'message', at: 'before-leader-send', message: 'append' },
        times: 3,
        inject: [{ kind: 'drop' }],
      },
      {
        when: { kind: 'message', at: 'before-follower-receive', message: 'MsgApp', from: 'leader', to: 'n2' },
        times: 1,
        inject: [
          { kind: 'delay', ms: 500 },
          { kind: 'term', change: 'add', amount: '-1' },
          { kind: 'term', change: 'set', amount: '18446744073709551615' },
          { kind: 'drop', by: 'stall' },
        ],
      },
      {
        when: { kind: 'after', ms: 2000 },
        times: 1,
        inject: [
          { kind: 'restart', node: 'leader', as: 'old' },
          { kind: 'network-loss', node: 'service:leader', percent: 30, forMs: 2000 },
        ],
      },
      {
        when: { kind: 'event', event: 'election' },
        times: 1,
        inject: [{ kind: 'network-delay', node: 'old', ms: 80, forMs: 1500 }],
      },
    ]);
  });

  test('is written back as it was read', () => {
    const sequence = readSequence(file, VOCABULARY);
    expect(read(formatSequenceFile(sequence))).toEqual(sequence);
  });
});

test.for([
  [
    'an unquoted term beyond 2^53',
    'at: before-leader-send',
    'term: { set: 18446744073709551615 }',
    'term: { set: "18446744073709551615" }',
  ],
  ['a duration with a space', 'at: before-leader-send', 'delay: 1.5 s', 'delay: 1500ms'],
  [
    'a quoted number with a percent sign',
    'after: 1s',
    'network-loss: { node: N2, percent: "30%", for: 1m }',
    'network-loss: { node: n2, percent: 30, for: 60s }',
  ],
  ['another letter case', 'at: before-leader-send', 'Drop', 'drop'],
])('%s reads like the plain form', ([, when, typed, plain]) => {
  expect(
    read(
      withStep(
        when.toUpperCase().replace(/^\w+/, (key) => key.toLowerCase()),
        typed,
      ),
    ),
  ).toEqual(read(withStep(when, plain)));
});

test.for([
  ['utf8', '\ufeff'],
  ['utf16le', '\ufeff'],
])('a Windows file in %s reads like a clean one', ([encoding, mark]) => {
  const clean = withStep('at: before-leader-send', 'drop');
  const folder = folderWith({ 'faults.yml': Buffer.from(mark + clean.replaceAll('\n', '\r\n'), encoding) });
  expect(readSequence(readYamlFile(join(folder, 'faults.yml')), VOCABULARY)).toEqual(read(clean));
});

test.for([
  [
    withStep('at: before-leader-send, mesage: append', 'drop'),
    ':3: unknown key "mesage"; did you mean "message"?',
  ],
  [
    withStep('at: before-leader-sent', 'drop'),
    ':3: at: unknown trigger point "before-leader-sent"; did you mean "before-leader-send"?',
  ],
  [
    withStep('at: before-leader-send, message: apend', 'drop'),
    ':3: message: unknown message "apend"; did you mean "append"?',
  ],
  [withStep('at: before-leader-send, to: n9', 'drop'), ':3: to: unknown node "n9"'],
  [withStep('at: before-leader-send, after: 1s', 'drop'), ':3: when: expected one of'],
  [withStep('at: before-leader-send', 'dorp'), ':4: unknown key "dorp"; did you mean "drop"?'],
  [withStep('at: before-leader-send', 'delay: 500'), ':4: delay: expected a duration with a unit'],
  [
    withStep('at: before-leader-send', 'term: { set: 18446744073709551616 }'),
    ':4: set: expected a whole number from 0 to',
  ],
  [withStep('at: before-leader-send', 'term: { set: 1e19 }'), ':4: set: expected a whole number'],
  [withStep('at: before-leader-send', 'term: {}'), ':4: term: expected either "add" or "set"'],
  [withStep('at: after-follower-receive', 'drop'), ':4: inject: drop cannot act at after-follower-receive'],
  [withStep('after: 1s', 'delay: 1s'), ':4: inject: delay needs a message to act on'],
  [withStep('after: 1s', 'restart: { node: follower-4 }'), ':4: node: unknown node "follower-4"'],
  [withStep('after: 1s', 'restart: { node: n1, as: n2 }'), ':4: as: "n2" already names a role or a service'],
  [
    withStep('after: 1s', 'network-loss: { node: n1, percent: 101, for: 1s }'),
    ':4: percent: expected a percentage',
  ],
  [withStep('after: 1s', 'network-loss: { node: n1, percent: 5 }'), ':4: for: is missing'],
  ['version: 2\nsteps: []', ':1: version: expected 1, the only version that this release reads'],
  ['version: 1\nstep: []', ':2: unknown key "step"; did you mean "steps"?'],
  ['version: 1\nsteps: []\nsteps: []', ':3: Map keys must be unique'],
  ['', ':1: the file is empty'],
  ['version:\nsteps: []', ':1: version: has no value'],
  [
    'version:\u00a01\nsteps: []',
    ':1: Implicit keys need to be on a single line (line 1 has a no-break space)',
  ],
])('a mistake is named with its line: %#', ([text, error]) => {
  expect(() => read(text)).toThrow(InputError);
  expect(() => read(text)).toThrow(`faults.yml${error}`);
});

describe("the paper's format", () => {
  const entry = (who, msgType, faultActionList) =>
    JSON.stringify([{ when: 'Before', who, msgType, faultActionList }], null, 1);
  const neutral = { nodes: ['n10', 'n2', 'n1'], nativeTypes: [], events: [] };

  test('implies the direction, and numbers the nodes in name order', () => {
    const actions = 'EnumRestartNode 3,EnumNetworkDelay 700 2 4,EnumMessageFault true true true 1000 -4';
    expect(read(entry('Leader', 'MsgAppResp', actions), neutral)).toEqual([
      {
        when: { kind: 'message', at: 'before-leader-receive', message: 'append-reply' },
        times: 1,
        inject: [
          { kind: 'restart', node: 'service:n10' },
          { kind: 'network-delay', node: 'service:n2', ms: 700, forMs: 4000 },
          { kind: 'delay', ms: 1000 },
          { kind: 'term', change: 'add', amount: '-4' },
          { kind: 'drop' },
        ],
      },
    ]);
  });

  test('counts empty appends too where MsgApp is a native type', () => {
    const [step] = read(entry('Follower', 'MsgApp', 'EnumMessageFault false false fasle 0 0'));
    expect(step).toEqual({
      when: { kind: 'message', at: 'before-follower-receive', message: 'MsgApp' },
      times: 1,
      inject: [],
    });
  });

  test.for([
    ['EnumRestartNod 1', 'unknown action "EnumRestartNod"; did you mean "EnumRestartNode"?'],
    ['EnumRestartNode 4', 'NODE of EnumRestartNode must be a whole number from 1 to 3, not "4"'],
    ['EnumNetworkLoss 50 1', 'expected EnumNetworkLoss PERCENT NODE SECONDS'],
    ['EnumCPUHog 101 1 1', 'PERCENT of EnumCPUHog must be a whole number from 1 to 100, not "101"'],
  ])('refuses %s', ([actions, error]) => {
    expect(() => read(entry('Leader', 'MsgApp', actions), neutral)).toThrow(
      `faults.yml:6: faultActionList: ${error}`,
    );
  });

  test.for([
    ['etcd-17332', 4],
    ['rqlite-1629', 5],
    ['rqlite-1712', 5],
    ['opengauss-I8H1YQ', 1],
    ['opengauss-I8I19W', 3],
    ['opengauss-I8MGB4', 22],
  ])('opens the published %s', ([name, length], context) => {
    expect(
      readSequence(readYamlFile(needShared(context, `conan-sequences/${name}.json`)), neutral),
    ).toHaveLength(length);
  });
});
