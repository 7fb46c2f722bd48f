import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { makeCertificates } from '../../support/certificates.ts';
import { round } from '../../support/cli.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const NODES = ['n1', 'n2', 'n3'];

test('a made-up protocol over mutual TLS: its receiver logs a forged term', async (context) => {
  const image = needRuntime(context, 'local', 'node');
  const volumes = [
    `${ROOT}/test/nodes/parliament:/app/parliament:ro`,
    `${ROOT}/node_modules:/app/node_modules:ro`,
    './certs:/certs:ro',
  ];
  const member = (node) => ({
    image,
    volumes,
    command: `node /app/parliament/member.mjs ${node === 'n1' ? NODES.join(' ') : node}`,
  });
  const settings = {
    system: 'command',
    members: NODES,
    'peer-port': 7000,
    tls: { cert: '/certs/{node}.crt', key: '/certs/{node}.key' },
    grpc: {
      proto: 'parliament.proto',
      messages: { Ballot: 'vote', Minutes: 'append' },
      fields: { term: 'heading.sitting', accepted: 'aye' },
    },
    commands: { service: 'n1', workload: 'sleep 0.2', check: 'true' },
    output: { findings: ['in sitting 42'] },
  };
  const folder = folderWith({
    ...makeCertificates(context, Object.fromEntries(NODES.map((node) => [node, `DNS:${node}`]))),
    'parliament.proto': readFileSync(join(ROOT, 'test/nodes/parliament/parliament.proto'), 'utf8'),
    'cluster.yml': stringify({
      'x-conan': settings,
      services: Object.fromEntries(NODES.map((node) => [node, member(node)])),
    }),
  });
  const steps =
    '- { when: { at: before-leader-send, message: append, to: n3 }, inject: [term: { add: 41 }] }';
  const { status, output, log, messages } = await round(join(folder, 'cluster.yml'), 'local', steps);
  expect(log('n3'), output).toContain('n1 speaks in sitting 42');
  expect(log('n2')).not.toContain('sitting 42');
  expect(messages.find(({ faults }) => faults)).toMatchObject({
    type: 'Minutes',
    term: '1',
    faults: [{ term: '42' }],
  });
  expect(status).toBe(1);
});

test('raftpb needs no schema: the real library is decoded, and obeys a forged term', async (context) => {
  const image = needRuntime(context, 'local', 'rafthttp-node');
  const services = NODES.map((node) => [
    node,
    { image, command: `rafthttp-node -grpc -id ${node.slice(1)} -members n1:7000,n2:7000,n3:7000` },
  ]);
  const commands = { service: 'n1', workload: 'sleep 0.2', check: 'true' };
  const settings = { members: NODES, 'peer-port': 7000, codec: 'grpc', commands };
  const file = stringify({ 'x-conan': settings, services: Object.fromEntries(services) });
  const steps = `
- { when: { at: before-leader-send, message: MsgHeartbeat }, inject: [term: { set: 42 }] }
- { when: { event: leader }, inject: [] }`;
  const compose = join(folderWith({ 'cluster.yml': file }), 'cluster.yml');
  const { status, output, log, messages } = await round(compose, 'local', steps);
  expect(status, output).toBe(0);
  expect(log(messages.find(({ faults }) => faults).to)).toContain('became follower at term 42');
  const requests = messages.filter(({ type }) => type !== 'DeliverResponse');
  expect(requests.filter(({ message }) => message === 'other')).toEqual([]);
  expect(requests.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['MsgVote', 'MsgApp', 'MsgAppResp']),
  );
});
