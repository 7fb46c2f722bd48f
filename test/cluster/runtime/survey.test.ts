/** `up` on Compose files with no x-conan, of programs that no target knows. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { cli, startCli } from '../../support/cli.ts';
import { NODES } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const OWN_PORTS = 'n1:7001,n2:7002,n3:7003';

function composeOf(image: string, commandOf: (node: string) => string, rest = {}) {
  const services = Object.fromEntries(
    NODES.map((node) => [node, { image, command: commandOf(node), ...rest }]),
  );
  return join(folderWith({ 'compose.yml': stringify({ services }) }), 'compose.yml');
}

/** Keeps the cluster up until every pattern has been printed, and returns all that was. */
async function upUntil(files: string[], runtime: string, patterns: RegExp[], env = {}) {
  const flags = [...files.flatMap((file) => ['--compose', file]), '--runtime', runtime, '--json'];
  const up = startCli(['up', ...flags], { cwd: folderWith(), env });
  for (const pattern of patterns) await up.printed(pattern);
  up.child.kill('SIGINT');
  const { status, output } = await up.ended;
  expect(status, output).toBe(0);
  return output;
}

const HEARTBEATS = NODES.map((node) => RegExp(`"from":"${node}".*"heartbeat`));
const LEADER_IN_LOG = /"point":"became-leader","source":"log"/;

test('the example is found, and with the lines that are printed it need not be', async (context) => {
  needRuntime(context, 'local', 'raft-kv');
  const example = join(ROOT, 'examples/raft-kv/cluster.yml');
  const output = await upUntil([example], 'local', [...HEARTBEATS, LEADER_IN_LOG]);
  expect(output).toContain('found n1:7000, n2:7000, n3:7000, which speak hashicorp-raft');

  const [, lines] = /add (x-conan: \{.*?\})/.exec(output);
  const named = join(folderWith({ 'named.yml': lines }), 'named.yml');
  expect(await upUntil([example, named], 'local', [...HEARTBEATS, LEADER_IN_LOG])).not.toContain(
    'started once',
  );
});

test('the first message of each type is printed', async (context) => {
  needRuntime(context, 'local', 'raft-kv');
  const flags = ['--compose', join(ROOT, 'examples/raft-kv/cluster.yml'), '--runtime', 'local'];
  const up = startCli(['up', ...flags], { cwd: folderWith() });
  await up.printed(/n\d -> n\d {2}heartbeat-reply \(AppendEntriesResponse\) term \d/);
  up.child.kill('SIGINT');
  expect((await up.ended).stdout.match(/ vote \(RequestVote\) term/g)).toHaveLength(1);
});

test.for([
  ['docker', 'tcp', 'hashicorp-raft'],
  ['local', 'grpc', 'grpc'],
])(
  'on %s, a leader that nobody dials shows its own port, over %s',
  async ([runtime, transport, codec], context) => {
    const image = needRuntime(context, runtime, 'raft-kv');
    const file = composeOf(
      image,
      (node) => `raft-kv -name ${node} -members ${OWN_PORTS} -transport ${transport}`,
    );
    const output = await upUntil([file], runtime, HEARTBEATS);
    expect(output).toContain(`found n1:7001, n2:7002, n3:7003, which speak ${codec}`);
  },
);

test.for(RUNTIMES)('on %s, a service on rafthttp is found', async (runtime, context) => {
  const image = needRuntime(context, runtime, 'rafthttp-node');
  const file = composeOf(image, (node) => `rafthttp-node -id ${node.slice(1)} -members ${OWN_PORTS}`);
  const output = await upUntil([file], runtime, HEARTBEATS);
  expect(output).toContain('found n1:7001, n2:7002, n3:7003, which speak etcd');
});

test('servers whose protocol no codec reads are members all the same', async (context) => {
  const image = needRuntime(context, 'local', 'redis-server');
  const command = (node) => `redis-server --protected-mode no ${node === 'n1' ? '' : '--replicaof n1 6379'}`;
  const output = await upUntil([composeOf(image, command)], 'local', [
    /"from":"n2".*"Bytes"/,
    /"from":"n3".*"Bytes"/,
  ]);
  expect(output).toContain('found n1:6379, n2:6379, n3:6379, whose traffic no codec reads');
});

test.for(RUNTIMES)('on %s, services that fail at once are quoted', async (runtime, context) => {
  const file = composeOf(needRuntime(context, runtime, 'raft-kv'), () => 'raft-kv -bug typo');
  const { status, stderr } = await cli(['up', '--compose', file, '--runtime', runtime], {
    cwd: folderWith(),
  });
  expect([status, stderr]).toEqual([3, expect.stringMatching(/no cluster formed.*\n {2}n\d: .*not "typo"/)]);
});

test("on local, a JVM finds its distribution's settings", async (context) => {
  const image = needRuntime(context, 'local', 'java');
  // Making a random id reads java.security. The exit status then has the output quoted.
  const source =
    'class Id { public static void main(String[] a) { System.out.println("id " + java.util.UUID.randomUUID().version()); System.exit(9); } }';
  const volumes = [`${folderWith({ 'Id.java': source })}:/app:ro`];
  const file = composeOf(image, () => 'java -XX:TieredStopAtLevel=1 /app/Id.java', { volumes });
  const { stderr } = await cli(['up', '--compose', file, '--runtime', 'local'], { cwd: folderWith() });
  expect(stderr).toMatch(/n\d: id 4/);
});
