// Each of Raft's rules and each kind of churn, found in a real process that has that one defect.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readRunFolder, round, startCli } from '../../support/cli.ts';
import { untilItHappens } from '../../support/chance.ts';
import { folderWith, parseJsonLines } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';
import { toyRaftFiles } from '../../support/toy-raft.ts';

const SAFETY_RULES = [
  'two-leaders',
  'two-votes',
  'stale-term-accepted',
  'commit-fell',
  'entries-differ',
  'committed-entry-replaced',
];

function toyCluster(context, defect = '') {
  needRuntime(context, 'local', 'toy-raft');
  return join(folderWith(toyRaftFiles(defect)), 'cluster.yml');
}

const STALL_THE_LEADER = `
- { when: { at: before-leader-send, message: append }, inject: [delay: 3s] }`;
const TWO_CANDIDATES = `${STALL_THE_LEADER}
- { when: { at: before-follower-send, message: vote }, times: 2, inject: [delay: 1s] }`;
const RESTART_A_FOLLOWER = `
- { when: { after: 0s }, inject: [restart: { node: follower-1 }] }
- { when: { after: 1500ms }, inject: [] }`;
/** Whoever leads afterwards, even if a busy machine causes an election, has a follower that was restarted. */
const RESTART_BOTH_FOLLOWERS = `
- { when: { after: 0s }, inject: [restart: { node: follower-1 }, restart: { node: follower-2 }] }
- { when: { after: 1500ms }, inject: [] }`;

const checksIn = ({ findings }) => findings.map(({ check }) => check);

/** Whether two members sent one of these messages in one term, which is up to their random timers. */
const hadRivals = ({ messages }, ...classes) => {
  const sent = messages.filter(({ message }) => classes.includes(message));
  return sent.some((one) => sent.some(({ term, from }) => term === one.term && from !== one.from));
};
const hadTwoLeaders = (run) => hadRivals(run, 'append', 'empty-append', 'heartbeat');
const hadTwoCandidates = (run) => hadRivals(run, 'vote');
const hadNewLeader = ({ result }) => result.stateChanges.leader > 0;

test('without a defect the toy survives all of these faults', async (context) => {
  const steps = RESTART_A_FOLLOWER + TWO_CANDIDATES;
  await untilItHappens(async () => {
    const { status, output, result } = await round(toyCluster(context), 'local', steps);
    const hasFired = result.steps.every(({ fired, times }) => fired === times);
    expect(status, output).toBe(hasFired ? 0 : 3);
    return hasFired && hadNewLeader({ result });
  });
});

test.for([
  ['-counts-itself-twice', 'two-leaders', TWO_CANDIDATES, hadTwoLeaders],
  ['-grants-all', 'two-votes', TWO_CANDIDATES, hadTwoCandidates],
  ['-obeys-old-leaders', 'stale-term-accepted', STALL_THE_LEADER, hadNewLeader],
  ['-commits-alone', 'committed-entry-replaced', STALL_THE_LEADER, hadNewLeader],
])('%s is found as %s', async ([defect, check, steps, precondition], context) => {
  const { status, result, messages } = await untilItHappens(async () => {
    const run = await round(toyCluster(context, defect), 'local', steps);
    expect(checksIn(run.result).includes(check), run.output).toBe(precondition(run));
    return precondition(run) && run;
  });
  expect(status).toBe(1);
  const cited = result.findings.find((finding) => finding.check === check).evidence.messages;
  expect(cited.length).toBeGreaterThan(1);
  for (const message of cited) expect(messages.find(({ id }) => id === message.id)).toMatchObject(message);
});

test.for([
  ['-omits-commit', 'commit-fell'],
  ['-stamps-on-send', 'entries-differ'],
])('%s is told as %s while `up` is still running', async ([defect, check], context) => {
  const out = join(folderWith(), 'out');
  const compose = toyCluster(context, defect);
  const up = startCli(['up', '--compose', compose, '--runtime', 'local', '--out', out, '--json']);
  await up.printed(/"kind":"finding"/);
  up.child.kill('SIGINT');
  const { status, stdout } = await up.ended;
  const told = parseJsonLines(stdout).filter(({ kind }) => kind === 'finding');
  expect(told).toMatchObject([{ check, model: 'network' }]);
  expect(checksIn(readRunFolder(out).result)).toEqual([check]);
  expect(status).toBe(1);
});

test('what a forged term makes the nodes do is not held against them', async (context) => {
  const steps = `
- { when: { at: before-follower-receive, message: append }, inject: [term: { set: '0' }] }${TWO_CANDIDATES}`;
  await untilItHappens(async () => {
    const run = await round(toyCluster(context, '-counts-itself-twice'), 'local', steps);
    expect(checksIn(run.result).filter((check) => SAFETY_RULES.includes(check))).toEqual([]);
    return hadTwoLeaders(run);
  });
});

test.for([
  ['-never-rests', 'endless-elections', RESTART_A_FOLLOWER],
  ['-rejects-half', 'endless-rejections', RESTART_BOTH_FOLLOWERS],
  ['-keeps-snapshotting', 'endless-snapshots', RESTART_BOTH_FOLLOWERS],
])('%s is found as %s, although clients are served', async ([defect, check, steps], context) => {
  const { status, output, result, history } = await round(toyCluster(context, defect), 'local', steps);
  expect(checksIn(result), output).toContain(check);
  expect(checksIn(result).filter((each) => !each.startsWith('endless-'))).toEqual([]);
  expect(history.some(({ type }) => type === 'ok')).toBe(true);
  expect(status).toBe(1);
});
