/** Crashes that share an exit status are told apart by what the member said last. */
import { expect, test } from 'vitest';
import { Symptoms } from '../../../campaign/findings/symptoms.ts';
import { causeOfDeath } from '../../../checker/cause-of-death.ts';
import { checkCrashes } from '../../../checker/output.ts';
import { isAmong } from '../../../model/records/finding.ts';

const NOISE = '[raft] 18:02:26 [ERROR] failed to heartbeat to n2';

test.for([
  [
    1,
    [NOISE, '[store] 18:02:26 failed to open store: no log'],
    'exit status 1: failed to open store: no log',
  ],
  [
    1,
    ['Traceback (most recent call last):', '  File "a.py"', 'KeyError: 3', ''],
    'exit status 1: KeyError: 3',
  ],
  [1, ['java.io.IOException: torn', '\tat Log.fail(Log.java:9)'], 'exit status 1: java.io.IOException: torn'],
  [134, ["kv: log.c:9: Assertion `n > 0' failed."], "exit status 134: Assertion `n > 0' failed."],
  [255, ['Mon Jan 4 FATAL no quorum\r'], 'exit status 255: FATAL no quorum'],
  [1, [NOISE, 'became follower'], 'exit status 1'],
  [1, [], 'exit status 1'],
  [0, [NOISE], 'exit status 0'],
  [137, [NOISE], 'exit status 137'],
  [139, [NOISE], 'exit status 139'],
] as const)('status %i after %j is %j', ([exitCode, output, cause]) => {
  expect(causeOfDeath({ node: 'n1', exitCode, output: [...output] })).toBe(cause);
});

const exitAfter = (...output) => checkCrashes({ crashes: [{ node: 'n1', exitCode: 1, output }] })[0];

test('two complaints are two findings, but one complaint on another day and index is the same', () => {
  const gap = exitAfter('04 Jan alpha failed to get log at index 452');
  expect(isAmong(exitAfter('01 Feb beta failed to get log at index 7'), [gap])).toBe(true);
  expect(isAmong(exitAfter('04 Jan alpha failed to load any snapshot'), [gap])).toBe(false);
  expect(isAmong(exitAfter(), [gap])).toBe(false);
});

test('a finding that has only the exit status is replayed and shrunk by any complaint', () => {
  const [listed, hit] = [exitAfter(), exitAfter('failed to load any snapshot')];
  expect(listed.summary).toBe('n1 crashed: exit status 1');
  expect(isAmong(hit, [listed])).toBe(true);

  const symptoms = new Symptoms([listed], () => false);
  const recipe = { sequence: [], workload: 'kv' };
  expect(symptoms.note(recipe, [hit])).toBe(true);
  expect(symptoms.seenWith(recipe)).toEqual([hit]);
});
