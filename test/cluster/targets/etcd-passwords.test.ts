// Real etcd whose authentication a job turns on while the workload runs.
import { expect, test } from 'vitest';
import { round } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { allTextIn } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const PASSWORD = 'correct:horse';

const LOCK = `
  until etcdctl role add root; do sleep 0.1; done
  etcdctl user add "$$ACCOUNT" --new-user-password "$$NEW_PASSWORD" && etcdctl user grant-role "$$ACCOUNT" root
  etcdctl user add root --no-password && etcdctl user grant-role root root
  until etcdctl get conan-proxy/data/step-lock | grep -q .; do sleep 0.1; done
  etcdctl auth enable`;

function cluster(context, runtime, { program = 'etcd', account = 'root', member, flags = '', rest, files }) {
  const image = needRuntime(context, runtime, program, 'etcdctl');
  const environment = { ETCDCTL_ENDPOINTS: 'http://n1:2379', ACCOUNT: account, NEW_PASSWORD: PASSWORD };
  const points = { locked: { weight: 1, log: 'Authentication enabled|enabled authentication' } };
  return etcdCompose(image, {
    program,
    flags: () => `--bcrypt-cost 4 ${flags}`,
    member,
    files,
    rest: {
      ...rest,
      'x-conan': { members: NODES, points },
      services: { lock: { image, environment, command: ['sh', '-c', LOCK] } },
    },
  });
}

/** The job waits for this write. */
const AWAIT_LOCK = `
- { when: { after: 0s }, inject: [write: { node: leader, key: lock }] }
- { when: { event: locked }, inject: [] }`;

/** n3 is cut off with a token. n2 loses its tokens, and n1 does so while it cannot issue another. */
const FAULTS = `${AWAIT_LOCK}
- { when: { after: 0s }, inject: [write: { node: n3, wait: true }] }
- { when: { after: 0s }, inject: [partition: { node: n3, for: 1s }], linger: 1s }
- { when: { after: 0s }, inject: [restart: { node: n2 }] }
- { when: { after: 0s }, inject: [partition: { node: n1, for: 1s }, restart: { node: n1 }], linger: 1s }`;

const succeeded = (history, test) => history.filter((event) => event.type === 'ok' && test(event));

// etcd 3.4.23 fails the checks of watches with no fault at all.
test.for([
  ['etcd', 'root', { ETCD_ROOT_PASSWORD: PASSWORD }, []],
  ['etcd-current', 'admin', { ETCDCTL_USER: `admin:${PASSWORD}` }, ['watch']],
])(
  'on %s as %s, every workload goes on through restarts and partitions',
  async ([program, account, environment, watch], context) => {
    const member = (node) => (node === 'n1' ? { environment } : {});
    const args = ['--workload', ['stale-reads', 'transactions', ...watch, 'leases', 'bulk'].join('+')];
    const { status, output, history, trace, out } = await round(
      cluster(context, 'local', { program, account, member }),
      'local',
      FAULTS,
      { args },
    );
    expect(status, output).toBe(0);
    const restartedMs = trace.findLast(({ fault }) => fault === 'restart').ms;
    const since = succeeded(history, ({ ms }) => ms > restartedMs);
    expect(new Set(since.map(({ node }) => node))).toEqual(new Set(NODES));
    expect(since.map(({ f }) => f)).toEqual(
      expect.arrayContaining(['read', 'write', 'txn', ...watch, 'renew', 'leased']),
    );
    expect(output + allTextIn(out)).not.toContain(PASSWORD);
  },
);

test('on Docker, the password is read from a secret', async (context) => {
  const compose = cluster(context, 'docker', {
    member: () => ({ environment: { ETCD_ROOT_PASSWORD_FILE: '/run/secrets/root' }, secrets: ['root'] }),
    rest: { secrets: { root: { file: './root' } } },
    files: { root: `${PASSWORD}\n` },
  });
  const steps = `${AWAIT_LOCK}\n- { when: { after: 0s }, inject: [restart: { node: n2 }] }`;
  const { status, output, out } = await round(compose, 'docker', steps);
  expect(status, output).toBe(0);
  expect(output + allTextIn(out)).not.toContain(PASSWORD);
});

test.for([
  ['wrong', { ETCD_ROOT_PASSWORD: 'battery-staple' }, 'authentication failed for the user root'],
  ['missing', {}, 'no password was found'],
])(
  'a %s password is no finding, and the cause says how to give one',
  async ([, environment, cause], context) => {
    const steps = `${AWAIT_LOCK}\n- { when: { after: 0s }, inject: [restart: { node: n2 }] }`;
    const { status, output } = await round(
      cluster(context, 'local', { member: () => ({ environment }) }),
      'local',
      steps,
    );
    expect(output).toMatch(new RegExp(`requires an authentication .*${cause}. Set ETCD_ROOT_PASSWORD`));
    expect(output).not.toContain('battery-staple');
    expect(status).toBe(3);
  },
);
