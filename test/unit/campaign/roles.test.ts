// Which clusters can tell their leader, and how a step that names it is refused on the others.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readInjectionRequest, readWaitRequest } from '../../../api/control/requests.ts';
import { expectedRolesOf, pollsStatus } from '../../../campaign/roles.ts';
import { vocabularyOf } from '../../../campaign/vocabulary.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith, ROOT } from '../../support/files.ts';

const UNKNOWN = { system: 'command', members: ['n1', 'n2', 'n3'], 'peer-port': 2380 };
const HTTP = { read: 'GET /{key}', write: 'PUT /{key}' };

function clusterWith(settings, example = 'etcd') {
  const override = join(folderWith({ 'x.yml': stringify({ 'x-conan': settings }) }), 'x.yml');
  return detectCluster(loadDeployment([join(ROOT, 'examples', example, 'cluster.yml'), override]));
}

test.for([
  [{}, 'wire', false],
  [{ codec: 'tcp' }, 'unknown', true],
  [{ codec: 'tcp', points: { leader: { log: 'won' } } }, 'unknown', false],
  [UNKNOWN, 'none', false],
  [{ ...UNKNOWN, 'client-port': 80, http: HTTP }, 'none', false],
  [{ ...UNKNOWN, points: { leader: 9, 'step-down': { log: 'lost' } } }, 'none', false],
  [{ ...UNKNOWN, points: { leader: { log: 'won' } } }, 'unknown', false],
  [{ ...UNKNOWN, points: { 'client/leader': 1 } }, 'unknown', false],
])('with %j, roles are %s and polling is %s', async ([settings, roles, polls]) => {
  const cluster = await clusterWith(settings);
  expect([expectedRolesOf(cluster), pollsStatus(cluster)]).toEqual([roles, polls]);
});

const fileOf = (step, header = '') => ({ file: `version: 1\n${header}steps:\n  - ${step}` });

test.for([
  ['leader', { rule: 'isolate the leader' }],
  ['follower-1', { rule: 'drop messages to follower-1' }],
  ['leader', { steps: [{ when: { after: '1s' }, inject: [{ hold: { from: 'leader' } }] }] }],
  ['after-leader-receive', fileOf('{ when: { at: after-leader-receive }, inject: [], optional: true }')],
  ['event: step-down', fileOf('{ when: { event: step-down }, inject: [] }')],
  [
    'before-leader-send',
    { file: '[{ when: Before, who: Leader, msgType: MsgApp, faultActionList: EnumRestartNode 1 }]' },
  ],
])('where nothing tells the leader, "%s" is refused with the remedy', async ([word, request]) => {
  const vocabulary = vocabularyOf(await clusterWith(UNKNOWN));
  expect(() => readInjectionRequest(request, vocabulary)).toThrow(
    new RegExp(`"${word}" needs a leader, and nothing tells .*status.*points: \\{ leader: \\{ log:`),
  );
});

test('there, a wait for the leader is refused too, but not what needs no role or what a finding stored', async () => {
  const vocabulary = vocabularyOf(await clusterWith(UNKNOWN));
  expect(() => readWaitRequest({ for: { event: 'leader' } }, vocabulary)).toThrow('needs a leader');
  expect(readWaitRequest({ for: { from: 'n1' } }, vocabulary).for).toMatchObject({ from: 'n1' });
  const finding = fileOf('{ when: { event: leader }, inject: [], optional: true }', 'seen: []\n');
  for (const request of [{ rule: 'drop messages to n2' }, finding]) {
    expect(readInjectionRequest(request, vocabulary).sequence).toHaveLength(1);
  }
});

test('routers have no leader to supply', async () => {
  const vocabulary = vocabularyOf(await clusterWith({}, 'bird'));
  expect(() => readInjectionRequest({ rule: 'kill the leader' }, vocabulary)).toThrow(
    'the bgp protocol has none',
  );
});
