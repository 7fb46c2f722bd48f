/** Faults on real rqlite nodes, which no registry has. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { makeCertificates } from '../../support/certificates.ts';
import { replayExample, round } from '../../support/cli.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRqlite } from '../../support/installed.ts';

const EXAMPLE = join(ROOT, 'examples/rqlite/cluster.yml');

test('without faults, every insert through any node lands once', async (context) => {
  const run = await round(EXAMPLE, 'local', '', {
    env: needRqlite(context),
    args: ['--workload', 'inserts'],
  });
  expect(run.result.verdict, run.output).toBe('pass');
  expect(new Set(run.history.filter(({ type }) => type === 'ok').map(({ node }) => node)).size).toBe(3);
  expect(run.messages.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['Execute', 'ExecuteResponse']),
  );
  expect(JSON.stringify(run.trace)).not.toContain('INSERT');
  expect(run.output).not.toContain('warning');
});

test('a drop, a delay and a rewritten term each show in the logs', async (context) => {
  const steps = `
- { when: { at: before-follower-receive, message: append, to: follower-1 }, times: 2, inject: [drop] }
- { when: { at: before-leader-send, message: append }, inject: [{ delay: 2s }] }
- { when: { after: 2s }, inject: [] }
- { when: { at: before-follower-receive, message: append }, inject: [{ term: { set: 70000 } }] }`;
  const run = await round(EXAMPLE, 'local', steps, { env: needRqlite(context) });
  expect(run.result.verdict, run.output).toBe('pass');
  const senderOf = (fault: string) => run.messages.find(({ faults }) => faults?.[0].fault === fault).from;
  expect(run.log(senderOf('drop'))).toMatch(/failed to appendEntries to.*(EOF|reset)/);
  expect(run.log(senderOf('delay'))).toContain('failed to contact quorum of nodes, stepping down');
  expect(['n1', 'n2', 'n3'].map(run.log).join()).toMatch(/entering candidate state.* term=70001/);
});

test("a compressed snapshot passes between the official image's nodes, with TLS and users", async (context) => {
  const env = needRqlite(context);
  const node = {
    image: 'rqlite/rqlite:8.17.0',
    command: `-bootstrap-expect 3 -join n1:4002,n2:4002,n3:4002 -raft-snap 10 -raft-snap-int 200ms
      -node-cert /keys/certs/node.crt -node-key /keys/certs/node.key -node-ca-cert /keys/certs/ca.crt -node-verify-client
      -auth /keys/users.json -join-as root`,
    volumes: ['.:/keys:ro'],
  };
  const folder = folderWith({
    ...makeCertificates(context, { node: 'DNS:n1,DNS:n2,DNS:n3' }),
    'compose.yml': stringify({ services: { n1: node, n2: node, n3: node } }),
    'users.json': JSON.stringify([{ username: 'root', password: 'open sesame', perms: ['all'] }]),
  });
  const steps =
    '- { when: { at: before-follower-receive, message: append, to: follower-1 }, inject: [{ delay: 2s }, drop] }';
  const run = await round(join(folder, 'compose.yml'), 'local', steps, { env });
  expect(run.result.verdict, run.output).toBe('pass');
  // A snapshot that is still being saved may be sent with size 0, refused, and sent again.
  const snapshot = run.messages.findLast(({ message }) => message === 'snapshot');
  expect(snapshot.deliveredMs).toBeDefined();
  expect(snapshot.fields.bodyBytes).toBeLessThan(Number(snapshot.fields.size));
  expect(run.log(snapshot.to)).toContain('node restored in');
  expect(JSON.stringify([run.trace, run.history, run.result, run.output])).not.toContain('sesame');
});

test('a member of rqlite 8.17.0 that cannot restart is quoted', async (context) => {
  const { status, output } = await replayExample('rqlite/gap-in-log.yml', { env: needRqlite(context) });
  expect(status, output).toBe(1);
  expect(output).toMatch(/crashed: exit status 1: failed to open store: /);
});

test('a lost Execute response makes rqlite 8.17.0 insert a row twice', async (context) => {
  const env = needRqlite(context);
  const { status, output, result, history } = await replayExample('rqlite/duplicate-insert.yml', { env });
  expect(status, output).toBe(1);
  expect(result.findings).toMatchObject([{ check: 'duplicate-insert', model: 'network' }]);
  const [{ value }] = result.findings[0].evidence.examples;
  expect(history.filter((event) => event.value === value).map(({ type }) => type)).toEqual(['invoke', 'ok']);
});
