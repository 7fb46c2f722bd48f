import { describe, expect, test } from 'vitest';
import { awaitQuiet } from '../../../agent/round/settling.ts';
import { ChurnWatch } from '../../../checker/recovery/churn.ts';
import { raft } from '../../../protocols/raft/index.ts';
import { judge } from '../../support/judge.ts';

const CALM_MS = { elections: 250, snapshots: 250, rejections: 150 };
const RECOVERED = { committed: true, waitedMs: 10, replicas: [{ node: 'n1', values: {} }] };

const message = (kind, group = '') => ({ kind: 'message', message: kind, group });
const rejection = { kind: 'state', point: 'rejection', source: 'wire', group: '' };

function watching(record, times) {
  const watch = new ChurnWatch(raft.churnIn, CALM_MS);
  times.forEach((ms, place) => watch.add({ ...(Array.isArray(record) ? record[place] : record), ms }));
  return watch;
}

test.for([
  ['elections', message('vote')],
  ['elections', message('pre-vote')],
  ['snapshots', message('snapshot')],
  ['rejections', rejection],
])('%s last until they have stayed away for a while', ([kind, record]) => {
  const watch = watching(record, [0, 1000, 1100, 1200]);
  expect(watch.ongoing(1300)).toMatchObject([{ kind, lastedMs: 300, signs: 3 }]);
  expect(watch.ongoing(1201 + CALM_MS[kind])).toEqual([]);
});

test('appends, heartbeats and log lines are no churn', () => {
  const records = [
    ...['append', 'empty-append', 'heartbeat'].map((kind) => message(kind)),
    { ...rejection, source: 'log' },
  ];
  expect(watching(records, [0, 1, 2, 3]).ongoing(4)).toEqual([]);
});

test('one election in each of several groups is not one long burst', () => {
  const votes = ['a', 'b', 'c'].map((group) => message('vote', group));
  expect(watching(votes, [0, 200, 400]).ongoing(500)).toMatchObject([{ lastedMs: 100 }]);
});

describe('after healing', () => {
  const burst = (lastedMs) => [{ kind: 'snapshots', lastedMs, signs: 9, latest: [] }];
  const judged = async (recovery, ongoing, limitMs = 30) => {
    const settled = await awaitQuiet(recovery, ongoing, limitMs, new AbortController().signal);
    return judge({ crashes: [], history: [], model: 'network', recovery: settled });
  };
  const checksOf = async (...parts) => (await judged(...parts)).findings.map(({ check }) => check);

  test('churn that outlasts the deadline is a finding', async () => {
    expect(await checksOf(RECOVERED, () => burst(30))).toEqual(['endless-snapshots']);
  });

  test('churn that ends is none, and the wait ends with it', async () => {
    const readings = [burst(1e9), burst(1e9), []];
    expect(await checksOf(RECOVERED, () => readings.shift(), 1e9)).toEqual([]);
  });

  test('churn that began just before the deadline is none', async () => {
    expect(await checksOf(RECOVERED, () => burst(5))).toEqual([]);
  });

  test('a replica that is still behind is the one finding', async () => {
    const behind = { ...RECOVERED, replicas: [{ node: 'n1' }] };
    expect(await checksOf(behind, () => burst(30))).toEqual(['replica-behind']);
  });

  test('on a starved machine it is only a doubt', async () => {
    const { findings, doubts } = await judged({ ...RECOVERED, starvation: 'the proxy lagged' }, () =>
      burst(30),
    );
    expect([findings, doubts]).toEqual([[], [expect.stringContaining('snapshot transfers went on')]]);
  });
});
