// tcpdump listens on the bridge of a real etcd cluster while the proxy traces it. Both must tell the same story.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cli, readRunFolder, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { parseJsonLines } from '../../support/files.ts';
import { needPrograms, needRuntime } from '../../support/needs.ts';

const PROXY = '10.9.0.1';
const ADDRESSES = { n1: '10.9.0.11', n2: '10.9.0.12', n3: '10.9.0.13' };

/** Each connection crosses the bridge twice. This is its part between the dialer and the proxy. */
const TO_THE_PROXY = `(dst host ${PROXY} and dst portrange 20000-20099) or (src host ${PROXY} and src portrange 20000-20099)`;

/** The members wait for a file, so that tcpdump can be there before their first packet. */
function gatedCluster(image) {
  const gate = {
    image,
    command: ['sh', '-c', 'echo waiting; until [ -e /gate/open ]; do sleep 0.05; done'],
    volumes: ['./gate:/gate:ro'],
  };
  return etcdCompose(image, {
    member: (node) => ({
      networks: { default: { ipv4_address: ADDRESSES[node] } },
      depends_on: { gate: { condition: 'service_completed_successfully' } },
    }),
    rest: { services: { gate }, networks: { default: { ipam: { config: [{ subnet: '10.9.0.0/24' }] } } } },
    files: { 'gate/closed': '' },
  });
}

/** Starts tcpdump in the network of the command's own sandbox, and returns the function that ends it. */
async function startTcpdump(commandPid, file) {
  const children = readFileSync(`/proc/${commandPid}/task/${commandPid}/children`, 'utf8').trim().split(' ');
  const sandbox = children.find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'unshare\n');
  const command = ['tcpdump', '-i', 'br0', '--immediate-mode', '-B', '65536', '-w', '-', TO_THE_PROXY];
  const tcpdump = spawn('nsenter', ['--target', sandbox, '--net', ...command]);
  const ended = pipeline(tcpdump.stdout, createWriteStream(file));
  onTestFinished(() => void tcpdump.kill());
  let said = '';
  tcpdump.stderr.on('data', (bytes) => (said += bytes));
  await vi.waitFor(() => expect(said).toContain('listening on'), { timeout: 30_000 });
  return async () => {
    tcpdump.kill('SIGINT');
    await Promise.all([ended, once(tcpdump, 'close')]);
    expect(said).toContain('\n0 packets dropped by kernel');
  };
}

test('a tcpdump capture of etcd decodes to the messages of the live trace', async (context) => {
  needPrograms(context, 'tcpdump');
  context.skip(process.getuid?.() !== 0, 'needs root, as tcpdump does');
  const compose = gatedCluster(needRuntime(context, 'local', 'etcd'));
  const [out, capture, gate] = ['out', 'etcd.pcap', 'gate/open'].map((name) => join(dirname(compose), name));
  const running = startCli(['run', '--compose', compose, '--runtime', 'local', '--out', out]);
  const following = startCli(['trace', out, '--follow', '--json']);
  await vi.waitFor(() => readFileSync(join(out, 'logs/gate.log')), { timeout: 60_000 });
  const stopTcpdump = await startTcpdump(running.child.pid, capture);
  writeFileSync(gate, '');
  expect((await running.ended).status).toBe(0);
  await stopTcpdump();

  const { trace, messages } = readRunFolder(out);
  expect(parseJsonLines((await following.ended).stdout)).toEqual(trace);

  const names = new Set(messages.map(({ from, fields }) => `${BigInt(fields.from).toString(16)}=${from}`));
  const decoding = await cli(['decode', '--codec', 'etcd', '--pcap', capture, '--name', [...names].join()]);
  expect([decoding.status, decoding.stderr]).toEqual([0, '']);

  // The proxy is stopped with its last messages under way, so each connection is compared up to half a second before.
  const endMs = messages.at(-1).ms - 500;
  const [live, decoded] = [messages, parseJsonLines(decoding.stdout)].map(byStream);
  for (const [stream, records] of live) {
    const settled = records.filter(({ ms }) => ms < endMs).map(contentOf);
    expect((decoded.get(stream) ?? []).slice(0, settled.length).map(contentOf)).toEqual(settled);
    expect((decoded.get(stream) ?? []).length).toBeLessThanOrEqual(records.length);
  }
  expect([...live.keys()]).toEqual(expect.arrayContaining([...decoded.keys()]));
  const compared = messages.filter(({ ms }) => ms < endMs).map(({ message }) => message);
  expect(compared).toEqual(
    expect.arrayContaining(['vote', 'append', 'append-reply', 'heartbeat', 'proposal']),
  );
});

function contentOf({ from, to, message, type, term, entries, fields, group, raft, log }) {
  return { from, to, message, type, term, entries, fields, group, raft, log };
}

/** Order holds within one of etcd's two streams. Pipeline POSTs share several connections, so each stands alone. */
function byStream(records) {
  const streams = new Map();
  for (const record of records) {
    const { from, to, fields } = record;
    const carrier = { full: 'appends', compact: 'appends', message: 'others' }[fields.frame];
    const key = carrier ? `${from} ${to} ${carrier}` : JSON.stringify(contentOf(record));
    if (!streams.has(key)) streams.set(key, []);
    streams.get(key).push(record);
  }
  return streams;
}
