// The faults on messages, seen from outside: in what clients are told, and in the nodes' own logs.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { untilItHappens } from '../../support/chance.ts';
import { cli, round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needDcfNode } from '../../support/installed.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';
import { RAFT_KV_PLUGIN } from '../../support/raft-kv.ts';

const NO_LOAD = ['--workload', 'none'];

/** How the operations on a key ended, in the order of their ends. */
const outcomes = (history, key: string) =>
  history.filter((event) => event.type !== 'invoke' && event.key.endsWith(`step-${key}`));
const struckBy = (messages, fault: string) =>
  messages.find(({ faults }) => faults?.some((applied) => applied.fault === fault));

describe.for(RUNTIMES)('etcd on %s', (runtime) => {
  const roundOf = (context, steps) =>
    round(etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl')), runtime, steps, { args: NO_LOAD });

  test('survives a hold, a reordering, a duplicate and a reset', async (context) => {
    const steps = `
- when: { after: 0s }
  inject:
    - hold: { from: follower-1, message: proposal, overtake: true }
    - write: { node: follower-1, key: held, wait: true }
- { when: { after: 0s }, inject: [read: { node: leader, key: held, wait: true }] }
- { when: { after: 0s }, inject: [release] }
- { when: { at: after-leader-receive, message: append-reply }, inject: [read: { node: leader, key: held, wait: true }] }
- { when: { after: 0s }, inject: [cas: { node: follower-2, key: held, wait: true }] }

- { when: { after: 0s }, inject: [write: { node: follower-1, key: swapped }] }
- when: { at: after-follower-send, message: proposal }
  inject: [reorder: { behind: 1000, for: 600ms }, write: { node: follower-1, key: swapped }]
- { when: { after: 1s }, inject: [read: { node: leader, key: swapped, wait: true }] }

- { when: { after: 0s }, inject: [write: { node: leader }] }
- { when: { at: after-leader-send, where: { entries: { above: 0 } } }, inject: [duplicate: 100ms] }
- { when: { after: 300ms }, inject: [reset: { node: leader, peer: follower-2 }] }`;
    const { status, output, history, messages, trace, log } = await roundOf(context, steps);

    const [write, before, after, cas] = outcomes(history, 'held');
    expect([write.type, before.value, after.value]).toEqual(['info', null, write.value]);
    expect(cas).toMatchObject({ type: 'ok', value: [write.value, expect.any(Number)] });
    expect(struckBy(messages, 'hold').faults).toMatchObject([{ model: 'protocol', releasedBy: 2 }]);

    const [second, first, last] = outcomes(history, 'swapped');
    expect([second.process > first.process, last.value]).toEqual([true, first.value]);
    expect(struckBy(messages, 'reorder').faults[0].overtakenBy).toBeGreaterThan(0);

    const repeated = struckBy(messages, 'duplicate');
    expect(repeated.faults).toMatchObject([{ model: 'protocol', deliveredMs: expect.any(Number) }]);

    const reset = trace.find(({ fault, phase }) => fault === 'reset' && phase === 'end');
    expect(reset.touched).toBeGreaterThanOrEqual(4);
    expect(log(reset.node)).toContain('connection reset by peer');
    expect(history).toHaveLength(16);
    expect(status, output).toBe(0);
  });

  test('is misled by a duplicate proposal, and by a forged index, vote and commit', async (context) => {
    const steps = `
- { when: { after: 0s }, inject: [write: { node: follower-1 }] }
- { when: { at: after-follower-send, message: proposal }, inject: [duplicate: 1s] }
- { when: { after: 400ms }, inject: [write: { node: leader, wait: true }] }
- { when: { after: 1s }, inject: [read: { node: leader, wait: true }] }

- { when: { after: 0s }, inject: [read: { node: follower-1, key: ahead }] }
- { when: { at: after-leader-send, message: read-index-reply }, inject: [index: { add: 1000 }] }

- { when: { after: 1s }, inject: [hold: { from: leader }] }
- { when: { at: after-follower-send, message: vote-reply, where: { granted: true } }, inject: [granted: false, release] }
- { when: { at: after-leader-send, message: heartbeat }, times: 10, inject: [] }
- { when: { at: after-leader-send, message: heartbeat }, inject: [commit: { set: 424242 }] }`;
    await untilItHappens(async () => {
      const { status, history, messages, result, log } = await roundOf(context, steps);

      const [first, , read] = outcomes(history, 'x');
      expect([first.type, read.value]).toEqual(['ok', first.value]);
      expect(struckBy(messages, 'duplicate').faults[0].model).toBe('forged');

      expect(outcomes(history, 'ahead')).toMatchObject([{ type: 'fail' }]);
      const ahead = struckBy(messages, 'index');
      expect(ahead.faults[0].index).toBe(String(Number(ahead.fields.index) + 1000));

      expect(log(struckBy(messages, 'commit').to)).toContain('tocommit(424242) is out of range');
      expect([status, new Set(result.findings.map(({ model }) => model))]).toEqual([1, new Set(['forged'])]);

      // A candidate that has already won with the third member's vote ignores the forged one.
      const vote = struckBy(messages, 'reject');
      const voter = BigInt(vote.fields.from).toString(16);
      return log(vote.to).includes(`received MsgVoteResp rejection from ${voter} at term ${vote.term}`);
    });
  });
});

describe('hashicorp/raft', () => {
  const COMPOSE = join(ROOT, 'examples/raft-kv/cluster.yml');

  test('logs a reset, a forged refusal and a hold', async (context) => {
    const steps = `
- { when: { at: after-leader-send, message: heartbeat }, inject: [reset] }
- { when: { at: after-follower-send, message: append-reply }, inject: [reject] }
- { when: { after: 300ms }, inject: [hold: { to: leader }] }
- { when: { event: leader }, inject: [release] }`;
    const env = { RAFT_KV_IMAGE: needRuntime(context, 'local', 'raft-kv') };
    const { status, output, messages, log } = await round(COMPOSE, 'local', steps, {
      env,
      args: RAFT_KV_PLUGIN,
    });
    expect(log(struckBy(messages, 'reset').from)).toMatch(/failed to heartbeat.*connection reset by peer/);
    expect(log(struckBy(messages, 'reject').to)).toMatch(
      /aborting pipeline replication|appendEntries rejected/,
    );
    expect(log(struckBy(messages, 'hold').to)).toContain('failed to contact quorum of nodes, stepping down');
    expect(status, output).toBe(0);
  });

  test('refuses a duplicate before any node starts', async (context) => {
    const folder = folderWith({
      'faults.yml': 'version: 1\nsteps:\n- { when: { at: after-leader-send }, inject: [duplicate] }\n',
    });
    const env = { RAFT_KV_IMAGE: needRuntime(context, 'local', 'raft-kv') };
    const flags = ['--compose', COMPOSE, ...RAFT_KV_PLUGIN, '--runtime', 'local', '--faults', 'faults.yml'];
    const { status, stdout, stderr } = await cli(['run', ...flags], { cwd: folder, env });
    expect(stderr).toContain('faults.yml:3: inject: this protocol allows no duplicate');
    expect([status, stdout]).toEqual([2, '']);
  });
});

test('DCF logs a reordered append and a forged index, and takes a duplicate', async (context) => {
  const steps = `
- { when: { at: after-leader-send, message: append, to: follower-1 }, inject: [reorder] }
- { when: { at: after-leader-send, message: append, to: follower-2 }, inject: [duplicate: 50ms] }
- { when: { after: 300ms }, inject: [] }
- { when: { at: after-leader-send, message: append, to: follower-2 }, inject: [index: { set: 424242 }] }`;
  const compose = join(ROOT, 'examples/dcf/cluster.yml');
  const { status, output, messages, log } = await round(compose, 'local', steps, {
    env: needDcfNode(context),
  });
  const reordered = struckBy(messages, 'reorder');
  expect(reordered.faults[0].overtakenBy).toBeGreaterThan(0);
  expect(log(reordered.to)).toContain('pre log term is not match');
  expect(struckBy(messages, 'duplicate').faults[0].deliveredMs).toBeDefined();
  expect(log(struckBy(messages, 'index').to)).toContain('pre log term is not match.index = 424242,');
  expect(status, output).toBe(0);
});
