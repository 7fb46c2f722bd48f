// raft-kv reports points with the Go client, and its Compose file says nothing of the monitor's address.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { cli, readRunFolder, round, startCli } from '../../support/cli.ts';
import { NODES } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines, ROOT } from '../../support/files.ts';
import { PROTO_PATH } from '../../support/monitor.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';
import { RAFT_KV_PLUGIN } from '../../support/raft-kv.ts';

const EXAMPLE = join(ROOT, 'examples/raft-kv/cluster.yml');

function withOverride(context, runtime, override, ...programs) {
  const env = { RAFT_KV_IMAGE: needRuntime(context, runtime, ...programs, 'raft-kv') };
  const folder = folderWith({ 'override.yml': stringify(override) });
  const flags = [
    '--compose',
    EXAMPLE,
    ...RAFT_KV_PLUGIN,
    '--compose',
    join(folder, 'override.yml'),
    '--runtime',
    runtime,
  ];
  return { env, folder, flags, out: join(folder, 'out') };
}

test.for(RUNTIMES)("on %s, a client's points change each round's fitness", async (runtime, context) => {
  const weight = 1_000_000;
  const points = { 'key-created': weight, unreported: 2 };
  const { env, flags, out } = withOverride(context, runtime, { 'x-conan': { points } });
  const search = ['--seed', '1', '--rounds', '2', '--only', 'delay'];
  const { status, output } = await cli(['fuzz', ...flags, ...search, '--out', out], { env });
  expect(status, output).toBe(0);

  const rounds = readJsonLines(out, 'rounds.jsonl');
  const created = rounds.map(({ stateChanges }) => stateChanges['key-created']);
  expect(Math.min(...created)).toBeGreaterThan(0);
  expect(rounds.map(({ fitness }) => Math.floor(fitness / weight))).toEqual(created);
  const { reached, neverReached } = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8')).points;
  expect(reached['key-created']).toBe(created[0] + created[1]);
  expect(neverReached).toEqual(expect.arrayContaining(['unreported', 'exit']));
  expect(output).toMatch(/points reached: .*key-created \(\d+\).*\n {2}points never reached: .*unreported/);
});

test.for(RUNTIMES)("on %s, a client's point and a log pattern each fire a step", async (runtime, context) => {
  const points = { restarted: { log: 'initial configuration: index=\\d+ .*$$' } };
  const { env, folder } = withOverride(context, runtime, { 'x-conan': { points } });
  const steps = `
- { when: { event: key-created }, inject: [restart: { node: n2 }] }
- { when: { event: restarted }, inject: [] }`;
  const args = [...RAFT_KV_PLUGIN, '--compose', join(folder, 'override.yml')];
  const { status, result, trace } = await round(EXAMPLE, runtime, steps, { env, args });
  const nodesAt = (name, from) =>
    trace.filter(({ point, source }) => point === name && source === from).map(({ node }) => node);
  expect([status, ...result.steps.map(({ fired }) => fired)]).toEqual([0, 1, 1]);
  expect(new Set(nodesAt('key-created', 'client'))).toEqual(new Set(NODES));
  expect(nodesAt('restarted', 'log').at(-1)).toBe('n2');
});

test.for(RUNTIMES)('under up on %s, both forms work and fool no oracle', async (runtime, context) => {
  const contents = `
    const { credentials, loadPackageDefinition } = require('@grpc/grpc-js');
    const { Monitor } = loadPackageDefinition(require('@grpc/proto-loader').loadSync('/monitor.proto')).conan.v1;
    const client = new Monitor(process.env.CONAN_MONITOR, credentials.createInsecure());
    for (const point of ['leader', 'exit', '__proto__']) client.Report({ point }, () => {});`;
  const [bundle] = buildSync({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    platform: 'node',
    write: false,
  }).outputFiles;
  const folder = folderWith({ 'report.cjs': bundle.text });
  const member = (node) => ({
    command: ['sh', '-c', `raft-kv -name ${node} -members n1,n2,n3 & node /report.cjs; wait`],
    volumes: [`${folder}/report.cjs:/report.cjs:ro`, `${PROTO_PATH}:/monitor.proto:ro`],
  });
  const services = Object.fromEntries(NODES.map((node) => [node, member(node)]));
  const { env, flags, out } = withOverride(context, runtime, { services }, 'node');

  const up = startCli(['up', ...flags, '--json', '--out', out], { env });
  await up.printed(/"point":"member-started","source":"client"/);
  const claims = ['client/leader', 'client/exit', 'client/__proto__'];
  for (const node of NODES) {
    for (const point of claims) await up.printed(RegExp(`"${node}","point":"${point}"`));
    await up.printed(RegExp(`"from":"${node}"`));
  }
  up.child.kill('SIGINT');
  const { status } = await up.ended;
  const { result } = readRunFolder(out);
  expect([status, result.findings, result.stateChanges.exit]).toEqual([0, [], undefined]);
  expect(claims.map((point) => result.stateChanges[point])).toEqual([3, 3, 3]);
});
