// A system that conan-proxy does not know: raft-kv, on the hashicorp/raft library, through a plug-in and through the user's programs.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { round } from '../../support/cli.ts';
import { NODES } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';
import { RAFT_KV_PLUGIN } from '../../support/raft-kv.ts';

const EXAMPLE = join(ROOT, 'examples/raft-kv');

describe("the manual's plug-in", () => {
  const roundOn = (context, runtime, steps) =>
    round(join(EXAMPLE, 'cluster.yml'), runtime, steps, {
      args: RAFT_KV_PLUGIN,
      env: { RAFT_KV_IMAGE: needRuntime(context, runtime, 'raft-kv') },
    });

  test('shortens the timeouts for --fast', async (context) => {
    needRuntime(context, 'local', 'raft-kv');
    const steps = '- { when: { after: 10ms }, inject: [pause: { node: leader, for: 600ms }] }';
    const args = [...RAFT_KV_PLUGIN, '--fast'];
    const { status, output } = await round(join(EXAMPLE, 'cluster.yml'), 'local', steps, { args });
    expect([status, output]).toEqual([0, expect.stringContaining('the election timeout is 250ms')]);
  });

  test('is under 100 lines', () => {
    expect(readFileSync(join(EXAMPLE, 'plugin.mjs'), 'utf8').split('\n').length).toBeLessThan(100);
  });

  test.for(RUNTIMES)(
    "on %s, a drop, a term rewrite and a delay each show in the node's own log",
    async (runtime, context) => {
      const steps = `
- { when: { at: before-leader-send, message: append }, inject: [drop] }
- { when: { after: 500ms }, inject: [] }
- { when: { at: before-leader-receive, message: append-reply }, inject: [term: { add: 1 }] }
- { when: { after: 3s }, inject: [] }
- { when: { at: before-leader-send, message: heartbeat }, inject: [delay: 2s] }`;
      const { status, stdout, messages, history, result, log } = await roundOn(context, runtime, steps);
      const hitBy = (step) => messages.find(({ faults }) => faults?.[0].step === step);
      expect(stdout).toContain('raft-kv on n1, n2, n3');
      expect(log(hitBy(0).from)).toMatch(/aborting pipeline replication|failed to appendEntries/);
      expect(log(hitBy(2).to)).toContain('peer has newer term, stopping replication');
      expect(log(hitBy(4).from)).toContain('failed to contact quorum of nodes, stepping down');
      expect(messages.map(({ message }) => message)).toEqual(
        expect.arrayContaining(['pre-vote', 'pre-vote-reply', 'vote']),
      );
      expect(new Set(history.filter(({ type }) => type === 'ok').map(({ f }) => f))).toEqual(
        new Set(['read', 'write', 'cas']),
      );
      expect(result.stateChanges['became-leader']).toBeGreaterThan(0);
      expect(status).toBe(0);
    },
  );
});

describe("the user's own programs", () => {
  const WRITE = `for n in n1 n2 n3; do busybox wget -qO- --post-data '{"value":"v"}' $$n:8080/cas/$$(date +%s) && exit; done; exit 9`;
  const COMPARE = 'for n in n1 n2 n3; do busybox wget -qO- $$n:8080/copy; done | sort -u | wc -l | grep -x 1';

  function compose(context, runtime, codec, commands = {}) {
    const image = needRuntime(context, runtime, 'raft-kv');
    const members = NODES.map((node) => [
      node,
      { image, command: `raft-kv -name ${node} -members n1,n2,n3 -timeout 300ms` },
    ]);
    const settings = {
      system: 'command',
      codec,
      members: NODES,
      'peer-port': 7000,
      'election-timeout': '300ms',
    };
    const text = stringify({
      'x-conan': {
        ...settings,
        commands: {
          service: 'tester',
          ready: WRITE,
          workload: WRITE,
          check: `(${WRITE}) && ${COMPARE}`,
          ...commands,
        },
      },
      services: { ...Object.fromEntries(members), tester: { image, command: 'sleep 600' } },
    });
    return join(folderWith({ 'cluster.yml': text }), 'cluster.yml');
  }

  test.for(RUNTIMES)('drive a round on %s', async (runtime, context) => {
    const steps = `
- { when: { after: 1s }, inject: [] }
- { when: { at: after-leader-send, message: append }, inject: [restart: { node: leader }] }`;
    const { status, result, log } = await round(compose(context, runtime, 'hashicorp-raft'), runtime, steps);
    expect([status, result.steps[1].fired]).toEqual([0, 1]);
    expect(log('commands/workload')).toMatch(/true|false/);
    expect(log('commands/check')).toMatch(/^1$/m);
  });

  test('with the tcp codec, a drop closes a connection', async (context) => {
    const steps = '- { when: { at: before-follower-send }, times: 6, inject: [drop] }';
    const { status, result, log } = await round(compose(context, 'local', 'tcp'), 'local', steps);
    expect(NODES.map(log).join()).toMatch(/failed to (heartbeat|appendEntries)|aborting pipeline/);
    expect([status, result.unread]).toEqual([0, result.messages]);
  });

  test('a check that keeps failing is a finding', async (context) => {
    const { status, result } = await round(
      compose(context, 'local', 'hashicorp-raft', { check: 'echo 3 rows are missing; exit 1' }),
      'local',
    );
    expect(result.findings).toMatchObject([
      { oracle: 'inconsistency', summary: expect.stringContaining('3 rows are missing') },
    ]);
    expect(status).toBe(1);
  });

  test.for(RUNTIMES)('a program that cannot be run is none, on %s', async (runtime, context) => {
    const { status, result } = await round(
      compose(context, runtime, 'hashicorp-raft', { check: ['/no/such/program'] }),
      runtime,
    );
    expect([status, result.reason]).toEqual([3, expect.stringContaining('the check program cannot be run')]);
  });
});
