import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { withLag } from '../../../agent/round/settling.ts';
import { FindingGroups } from '../../../campaign/findings/finding-groups.ts';
import { FiredSteps } from '../../../campaign/findings/fired-steps.ts';
import { KnownFindings } from '../../../campaign/findings/known.ts';
import { reproducerOf } from '../../../campaign/findings/reproducer.ts';
import { Symptoms } from '../../../campaign/findings/symptoms.ts';
import { roundsForAPass } from '../../../model/records/finding.ts';
import { formatSequenceFile } from '../../../sequences/sequence-file.ts';
import { RunFolder } from '../../../campaign/store/run-folder.ts';
import { folderWith } from '../../support/files.ts';
import { judge, runCheck } from '../../support/judge.ts';

describe('grouping', () => {
  const step = { when: { kind: 'after', ms: 100 }, times: 1, inject: [] };
  const panic = (summary, model = 'forged') => ({
    oracle: 'unexpected-output',
    check: 'panic',
    summary,
    model,
  });
  const rule = (check) => ({ oracle: 'inconsistency', check, summary: `${Math.random()}`, model: 'network' });

  function grouped(...rounds) {
    const out = folderWith();
    const groups = new FindingGroups(new RunFolder(out), { composeFiles: ['cluster.yml'], runtime: 'local' });
    rounds.forEach(([seen, steps = 1], index) =>
      groups.add(index + 1, {
        spec: { sequence: Array(steps).fill(step), workload: 'kv', seed: index + 1 },
        seen,
      }),
    );
    return { findings: groups.summarise(), files: readdirSync(join(out, 'findings')) };
  }

  test('forty hits of one panic are one finding, and another panic is another', () => {
    const hits = Array.from({ length: 40 }, (_, hit) => [
      [
        panic(
          `n${hit % 5} crashed: panic: ${(hit * 0xabc1).toString(16)}9 tocommit(${hit}) is out of range at 0xc${hit}`,
        ),
      ],
    ]);
    const { findings, files } = grouped(...hits, [[panic('n1 crashed: panic: term should be set')]]);
    expect(findings).toMatchObject([
      { hits: 40, round: 1 },
      { hits: 1, round: 41 },
    ]);
    expect(files).toEqual(['0001-panic.yml', '0041-panic.yml']);
  });

  test('the file holds the hit with the weakest model, and then the fewest steps', () => {
    const hit = (model, steps) => [[panic('n1 crashed: panic: no', model)], steps];
    const { findings } = grouped(hit('forged', 1), hit('network', 5), hit('network', 4), hit('protocol', 1));
    expect(findings).toMatchObject([{ model: 'network', steps: 4, round: 1, hits: 4 }]);
    expect(readFileSync(findings[0].file, 'utf8')).toContain('seed: 3');
  });

  test('what came with one hit stays listed when a simpler hit lacks it', () => {
    const { findings } = grouped([[rule('a'), rule('b')], 5], [[rule('a')], 1]);
    expect(findings).toMatchObject([{ check: 'a', steps: 1, also: [{ check: 'b' }] }]);
  });

  test('rules that break together are one finding, but a known one does not hide a new one', () => {
    const { findings } = grouped(
      [[rule('a'), rule('b')]],
      [[rule('a'), rule('b')]],
      [[rule('a'), rule('c')]],
    );
    expect(findings).toMatchObject([
      { check: 'a', hits: 2, also: [{ check: 'b' }] },
      { check: 'c', hits: 1, also: [{ check: 'a' }] },
    ]);
    const checksIn = ({ file }) => parse(readFileSync(file, 'utf8')).seen.map(({ check }) => check);
    expect(findings.map(checksIn)).toEqual([['a', 'b'], ['c']]);
  });
});

describe('symptoms', () => {
  const rules = (checks) =>
    [...checks].map((check) => ({ oracle: 'inconsistency', check, summary: '', model: 'network' }));
  const recipe = (workload) => ({ sequence: [], workload });
  const hitsAmong = (symptoms, rounds) => rounds.filter((round) => symptoms.note(recipe('kv'), rules(round)));

  test('a round is a hit by any of them, and what comes with one is another', () => {
    const symptoms = new Symptoms(rules('ab'), () => false);
    expect(hitsAmong(symptoms, ['', 'c', 'b', 'bc', 'c', 'd'])).toEqual(['b', 'bc', 'c']);
  });

  test('what is reported apart never becomes one', () => {
    const symptoms = new Symptoms(rules('ab'), ({ check }) => check !== 'd');
    expect(hitsAmong(symptoms, ['b', 'ac', 'c', 'cd'])).toEqual(['ac']);
    expect(symptoms.seenWith(recipe('kv'))).toEqual(rules('a'));
  });

  test('a sequence that has shown nothing yet takes its first failure', () => {
    expect(hitsAmong(new Symptoms([], () => false), ['', 'b', 'a', 'b'])).toEqual(['b', 'b']);
  });

  test('a recipe is known by the one that it shows most, and not by one that never came back', () => {
    const symptoms = new Symptoms(rules('abcd'), () => false);
    symptoms.note(recipe('bulk'), rules('b'));
    hitsAmong(symptoms, ['cd', 'd']);
    expect(['kv', 'watch'].map((name) => symptoms.seenWith(recipe(name)))).toEqual([rules('dcb'), undefined]);
  });
});

describe('causes', () => {
  const seen = [{ oracle: 'inconsistency', check: 'early-expiry', summary: 'gone', model: 'network' }];
  const stepOf = (kind) => ({ when: { kind: 'after', ms: 0 }, times: 1, inject: [{ kind, node: 'leader' }] });
  /** Each argument is an episode. */
  const hit = (...episodes) => {
    const sequence = episodes.flatMap((kinds) =>
      kinds.map(stepOf).with(-1, { ...stepOf(kinds.at(-1)), heal: true }),
    );
    return { spec: { sequence, workload: 'kv', seed: 1 }, seen };
  };

  test('once a finding is shrunk, the hits that lack its cause are another', () => {
    const groups = new FindingGroups(new RunFolder(folderWith()), { composeFiles: [], runtime: 'local' });
    const hits = [hit(['pause', 'kill']), hit(['partition'], ['restart']), hit(['kill'], ['pause'])];
    const [group] = hits.map((each, index) => groups.add(index + 1, each));
    expect(readFileSync(group.file, 'utf8')).toMatch(/replayed:\s+reproduced: 0/);
    groups.save(group, { ...hit(['pause']), replayed: { reproduced: 9, judged: 10 } });
    groups.split(group);
    groups.add(4, hit(['pause']));
    expect(groups.summarise()).toMatchObject([
      { round: 1, hits: 3, steps: 1, replayed: { reproduced: 9 } },
      { round: 2, hits: 1, replayed: undefined },
    ]);
  });

  test('once a finding has come back, each of its symptoms counts for it', () => {
    const groups = new FindingGroups(new RunFolder(folderWith()), { composeFiles: [], runtime: 'local' });
    const other = { ...seen[0], check: 'stale-listing' };
    const group = groups.add(1, hit(['pause']));
    groups.save(group, {
      ...hit(['pause']),
      seen: [other, ...seen],
      replayed: { reproduced: 9, judged: 10 },
    });
    groups.add(2, hit(['pause', 'kill']));
    expect(groups.summarise()).toMatchObject([{ check: 'stale-listing', hits: 2, also: seen }]);
  });

  function knowing(files) {
    return new KnownFindings([folderWith(files)], { nodes: ['n1', 'n2', 'n3'], nativeTypes: [], events: [] });
  }

  test('a known finding explains a hit only if one episode has all of its cause, and only its own symptom', () => {
    const known = knowing({ 'a.yml': formatSequenceFile(hit(['pause', 'restart']).spec.sequence, { seen }) });
    const other = { ...seen[0], check: 'linearizability' };
    const hits = [
      hit(['partition'], ['kill', 'partition', 'pause']),
      hit(['pause'], ['restart']),
      { ...hit(['pause', 'power-loss']), seen: [other, ...seen] },
    ];
    expect(hits.map((each) => known.unexplainedIn(each))).toEqual([[], seen, [other]]);
    for (const each of hits) known.count(each);
    expect(known.hits).toEqual([{ file: expect.stringMatching(/a\.yml$/), hits: 2 }]);
  });

  test('a plain sequence is refused as a known finding', () => {
    expect(() => knowing({ 'a.yml': 'version: 1\nsteps: []\n' })).toThrow(
      /a\.yml: a known finding needs "seen"/,
    );
  });

  test('a step that never fired stays out when its recipe gets more passes', () => {
    const recipe = (kinds, repeat) => ({
      sequence: kinds.map(stepOf).with(-1, { ...stepOf(kinds.at(-1)), repeat }),
      workload: 'kv',
    });
    const firedSteps = new FiredSteps();
    firedSteps.note(recipe(['pause', 'kill'], 3), recipe(['pause'], 3));
    expect(firedSteps.of(recipe(['pause', 'kill'], 25))).toEqual(recipe(['pause'], 25));
    expect(firedSteps.of(recipe(['kill', 'pause'], 25))).toEqual(recipe(['kill', 'pause'], 25));
  });

  test('a reproducer has what fired of each episode, and the time that was spent waiting', () => {
    const { spec } = hit(['pause', 'kill'], ['restart'], ['partition']);
    spec.sequence[0].when = spec.sequence[1].when = { kind: 'event', event: 'leader' };
    const steps = [1, 0, 0, 1].map((fired) => ({ fired }));
    expect(reproducerOf(spec, { findings: seen, steps, touchedNothing: [] }, 2000).spec.sequence).toEqual([
      { ...spec.sequence[0], lingerMs: 2000, heal: true },
      stepOf('partition'),
    ]);
  });
});

test.for([
  [10, 3],
  [8, 5],
  [2, 37],
])('a finding that came back %i times of ten is gone after %i misses', ([reproduced, rounds]) => {
  expect(roundsForAPass({ reproduced, judged: 10 })).toBe(rounds);
  // The mean chance of that many misses, over all true rates weighted by how well they explain the replays.
  const rates = Array.from({ length: 1000 }, (_, index) => (index + 0.5) / 1000);
  const weightOf = (misses) =>
    rates.reduce((sum, p) => sum + p ** reproduced * (1 - p) ** (10 - reproduced + misses), 0);
  expect([rounds - 1, rounds].map((misses) => weightOf(misses) / weightOf(0) <= 0.01)).toEqual([false, true]);
});

test.for([
  ['a stale read that calls itself linearizable fails', [], { level: 'linearizable' }, [1, 0]],
  ['one that calls itself stale is left out', [], { level: 'stale' }, [0, 0]],
  [
    'a transaction may explain it',
    [{ process: 1, type: 'invoke', f: 'txn', value: { read: {}, write: { k: null } } }],
    {},
    [0, 1],
  ],
  ['a nemesis does not', [{ process: 'nemesis', type: 'info', f: 'start' }], {}, [1, 0]],
])('%s', ([, others, level, expected]) => {
  const whole = (f, value, rest) =>
    ['invoke', 'ok'].map((type) => ({ process: 0, type, f, key: 'k', value, ...rest }));
  const results = runCheck('linearizability', {
    history: [...whole('write', 1), ...others, ...whole('read', null, level)],
  });
  expect(['oracle', 'reason'].map((key) => results.filter((result) => key in result).length)).toEqual(
    expected,
  );
});

describe('starvation', () => {
  const stalled = { committed: false, waitedMs: 20_000, replicas: [{ node: 'n1' }] };

  /** Lets 20 s pass on a simulated clock, in which the event loop is also late by each of `lags`. */
  async function recoveryWith(lags) {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    let now = 0;
    const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
    onTestFinished(() => void (vi.useRealTimers(), clock.mockRestore()));
    return withLag({ heartbeatMs: 50, electionMs: 500 }, async () => {
      for (let tick = 0; now < 20_000; tick++) {
        now += 10 + (lags[tick] ?? 0);
        vi.advanceTimersByTime(10);
      }
      return stalled;
    });
  }
  const judged = (recovery, rest = {}) =>
    judge({ crashes: [], history: [], model: 'network', recovery, ...rest });

  test.for([
    ['no lag', []],
    ['one pause shorter than an election', [400]],
    ['constant small lags', Array(1000).fill(20)],
  ])('after %s, a missed deadline is a finding', async ([, lags]) => {
    expect(judged(await recoveryWith(lags))).toMatchObject({
      findings: [{ check: 'no-committed-write' }],
      doubts: [],
    });
  });

  test.for([
    ['one pause as long as an election', [600], 'up to 600 ms at a time'],
    ['many pauses', Array(30).fill(100), 'for 3000 of the 20000 ms'],
  ])('after %s, it is unknown and says why', async ([, lags, why]) => {
    expect(judged(await recoveryWith(lags))).toEqual({
      findings: [],
      doubts: [expect.stringContaining(why)],
    });
  });

  test('excuses no crash', async () => {
    const crashes = [{ node: 'n1', exitCode: 2, output: [] }];
    expect(judged(await recoveryWith([600]), { crashes }).findings).toMatchObject([{ check: 'crash' }]);
  });
});
