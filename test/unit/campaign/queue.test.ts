import { expect, test } from 'vitest';
import { queueNameOf, readAnswer, readJob, writeAnswer } from '../../../campaign/queue/messages.ts';
import { sumOfBases } from '../../../model/records/basis.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { etcd } from '../../../targets/etcd/index.ts';

test("a worker's result reaches the campaign whole", async () => {
  const result = {
    verdict: 'unknown',
    findings: [],
    doubts: [],
    basis: sumOfBases([]),
    refusing: [],
    steps: [{ step: 0, fired: 1, times: 1, unheardOf: true }],
    touchedNothing: [{ step: 0, fault: 'pause' }],
    stateChanges: {},
    messages: 1,
    unread: 0,
    durationMs: 1,
    unheardOf: { count: 2 },
  };
  const played = { result, coverage: { states: [], traffic: [], roles: 'wire' } };
  const sent = JSON.stringify(await writeAnswer(played, folderWith({ 'trace.jsonl': '' })));
  expect(await readAnswer(JSON.parse(sent), folderWith())).toEqual(played);
});

test('a worker takes no job that says what to run', async () => {
  const cluster = await detectCluster(loadDeployment([etcdCompose('etcd')]));
  const take = (kind, settings) => {
    const steps = [{ when: { after: '1s' }, inject: [{ [kind]: { node: 'n1', ...settings } }] }];
    return () => readJob({ steps, workload: 'kv', seed: 1 }, cluster);
  };
  expect(take('restart', {})).not.toThrow();
  expect(take('exec', { command: 'true' })).toThrow('its exec says what to run');
  for (const kind of ['restart', 'graceful-restart']) {
    for (const key of ['image', 'command', 'program']) {
      expect(take(kind, { [key]: 'other' })).toThrow(`its ${kind} says what to run`);
    }
  }
});

const queueOf = (deployment) =>
  queueNameOf({ target: etcd, members: [], deployment: { settings: {}, ...deployment } });

test("a worker with another plug-in's checks is on another queue, wherever its file lies", () => {
  const nameWith = (path, text) => queueOf({ plugin: { path, text } });
  expect(nameWith('a.mjs', 'one\n')).toBe(nameWith('/b/c.mjs', 'one\r\n'));
  expect(nameWith('a.mjs', 'one\n')).not.toBe(nameWith('a.mjs', 'other\n'));
});

test('so is one with other http or grpc lines', () => {
  const nameWith = (path, text) => queueOf({ grpc: { files: [{ path, text }] } });
  expect(nameWith('a.proto', 'one')).toBe(nameWith('/b/c.proto', 'one'));
  expect(nameWith('a.proto', 'one')).not.toBe(nameWith('a.proto', 'other'));
  expect(queueOf({ settings: { http: { refused: [503] } } })).not.toBe(queueOf({}));
});
