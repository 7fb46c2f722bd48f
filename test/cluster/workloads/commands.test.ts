// The user's own programs beside our clients, on etcd.
import { expect, test } from 'vitest';
import { round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { needRuntime } from '../../support/needs.ts';

const ETCDCTL = 'etcdctl --command-timeout 1s --endpoints n1:2379,n2:2379,n3:2379';
const PUT = `${ETCDCTL} put mine 1`;

function compose(context, { check = `${ETCDCTL} get mine | grep -x 1`, workload = PUT } = {}) {
  const image = needRuntime(context, 'local', 'etcd', 'etcdctl');
  const commands = { service: 'tester', ready: PUT, workload, check };
  const services = { tester: { image, command: 'sleep 600' } };
  const flags = () => '--heartbeat-interval 20 --election-timeout 200';
  return etcdCompose(image, { flags, rest: { 'x-conan': { commands }, services } });
}

test('a round runs both unless told otherwise', async (context) => {
  const steps = '- { when: { after: 0s }, inject: [restart: { node: leader }] }';
  const both = await round(compose(context), 'local', steps);
  expect(both.status).toBe(0);
  expect(both.history.map(({ f }) => f)).toContain('cas');
  expect([both.log('commands/workload'), both.log('commands/check')]).toEqual([
    expect.stringContaining('OK'),
    '1\n',
  ]);

  const alone = await round(compose(context), 'local', '', { args: ['--workload', 'command'] });
  expect([alone.status, alone.history]).toEqual([0, []]);
});

test("the user's check and ours both count", async (context) => {
  // The workload program overwrites our clients' registers behind their backs.
  const check = 'echo 3 rows are missing; exit 1';
  const workload = `${ETCDCTL} get --prefix --keys-only conan-proxy/data/ | grep . | xargs -I KEY ${ETCDCTL} put KEY 987654321`;
  const { status, result } = await round(compose(context, { check, workload }), 'local', '', {
    args: ['--workload', 'kv+command'],
  });
  const checks = result.findings.map(({ check }) => check);
  expect(checks).toContain('check-program');
  expect(JSON.stringify(result.findings.filter(({ check }) => check !== 'check-program'))).toContain(
    '987654321',
  );
  expect(status).toBe(1);
});
