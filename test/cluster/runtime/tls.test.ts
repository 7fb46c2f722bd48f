// etcd with TLS between its peers, from Compose files that say nothing to conan-proxy.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeCertificates } from '../../support/certificates.ts';
import { cli, round } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const STEPS = `
- { when: { at: before-leader-send, message: append }, times: 2, inject: [drop] }
- { when: { at: before-follower-receive, message: heartbeat }, inject: [term: { add: 1 }] }
- { when: { after: 1s }, inject: [restart: { node: follower-1 }] }`;

function mutualTls(context, runtime, changes = {}) {
  // Each certificate is good for its own member's name alone, so a listener checks the dialer's real address.
  const files = makeCertificates(
    context,
    Object.fromEntries(NODES.map((node) => [node, `DNS:${node},IP:127.0.0.1`])),
  );
  const flags = (
    node,
  ) => `--peer-cert-file /certs/${node}.crt --peer-key-file /certs/${node}.key --peer-client-cert-auth
    --peer-trusted-ca-file /certs/ca.crt --cert-file /certs/${node}.crt --key-file /certs/${node}.key --client-cert-auth
    --trusted-ca-file /certs/ca.crt --listen-client-urls https://0.0.0.0:2379`;
  const member = () => ({ volumes: ['./certs:/certs:ro'] });
  return {
    files,
    compose: etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'), {
      scheme: 'https',
      flags,
      member,
      files,
      ...changes,
    }),
  };
}

function expectFaulted({ status, result, messages, log }) {
  expect(result.steps.map(({ fired }) => fired)).toEqual([2, 1, 1]);
  expect(log(messages.find(({ faults }) => faults?.[0].fault === 'term').to)).toContain(
    'received a MsgHeartbeat message with higher term',
  );
  expect([status, result.unread]).toEqual([0, 0]);
}

describe.for(RUNTIMES)('on %s', (runtime) => {
  test('mutual TLS is decoded and faulted, and no key reaches the results', async (context) => {
    const { compose, files } = mutualTls(context, runtime);
    const ended = await round(compose, runtime, STEPS);
    expectFaulted(ended);

    const paths = readdirSync(ended.out, { recursive: true }).map((name) => join(ended.out, name));
    const written =
      ended.output +
      paths.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'utf8'));
    for (const node of NODES) expect(written).not.toContain(files[`certs/${node}.key`].split('\n')[2]);
  });

  test('so is auto-TLS', async (context) => {
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'), {
      scheme: 'https',
      flags: () => '--peer-auto-tls',
    });
    expectFaulted(await round(compose, runtime, STEPS));
  });
});

test('without the keys a round is no pass, unless the file asks for connection-level faults alone', async (context) => {
  const tls = { cert: '/gone.crt', key: '/gone.key' };
  const { status, result } = await round(
    mutualTls(context, 'local', { rest: { 'x-conan': { tls } } }).compose,
    'local',
  );
  expect(result.reason).toMatch(
    /peer traffic is encrypted, and \/gone.crt cannot be read in n\d.*codec: tcp/,
  );
  expect(status).toBe(3);

  const { compose } = mutualTls(context, 'local', { rest: { 'x-conan': { tls, codec: 'tcp' } } });
  const out = join(folderWith(), 'out');
  const flags = ['--only', 'drop,delay', '--workload', 'kv', '--seed', '1', '--rounds', '3', '--out', out];
  const blind = await cli(['fuzz', '--compose', compose, '--runtime', 'local', ...flags]);
  const [first, ...later] = readJsonLines(out, 'rounds.jsonl');
  expect([first.operator, later.map(({ fired }) => fired.length > 0)]).toEqual(['survey', [true, true]]);
  expect(later.flatMap(({ fired }) => fired)).not.toContain(0);
  expect(blind).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/0 messages decoded and \d+ passed unread/),
  });
});

test.for(RUNTIMES)('on %s, keys that a job supplies at start-up are found', async (runtime, context) => {
  const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
  const job = {
    image,
    volumes: ['./certs:/made:ro', 'certs:/certs'],
    command: ['sh', '-c', 'sleep 1; cp /made/* /certs'],
  };
  const member = () => ({
    volumes: ['certs:/certs:ro'],
    depends_on: { job: { condition: 'service_completed_successfully' } },
  });
  const { compose } = mutualTls(context, runtime, {
    member,
    rest: { services: { job }, volumes: { certs: null } },
  });
  expectFaulted(await round(compose, runtime, STEPS));
});
