// Nothing in a run reaches a server outside it, unless the file names that server. The servers are the test's own.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const docker = (...args) => execFileSync('docker', args, { encoding: 'utf8', stdio: 'pipe' }).trim();

/** Below the ports that the kernel picks, and apart from those of other test runs on this engine. */
const OPEN = 10_000 + (process.pid % 4000) * 2;
const SHUT = OPEN + 1;

/** Listens on two ports of the engine's host, at the address that containers know it by. */
function startOutsider(image) {
  const listen = (port) => `nc -ll -p ${port} -e echo outside`;
  const run = ['run', '--detach', '--network', 'host', image];
  const id = docker(...run, 'sh', '-c', `${listen(OPEN)} & ${listen(SHUT)}`);
  onTestFinished(() => void docker('rm', '--force', id));
  const address = docker('exec', id, 'sh', '-c', "ip -4 -o addr show docker0 | awk '{ print $4 }'").split(
    '/',
  )[0];
  const answers = (port) => docker('run', '--rm', image, 'nc', address, String(port));
  return vi.waitFor(() => {
    expect([answers(OPEN), answers(SHUT)]).toEqual(['outside', 'outside']);
    return { id, address };
  }, 60_000);
}

/** A script that prints which of the `ways` lead to a server. */
function trying(ways) {
  const tries = Object.entries(ways).map(
    ([way, to]) => `nc -w 2 ${to} </dev/null >/dev/null 2>&1 && echo -n "${way} "`,
  );
  return `echo "reached: $$(${tries.join('; ')})."`;
}

/** The member may still be starting when the other two have a leader. */
const PATIENCE = ['--dial-timeout', '60s', '--command-timeout', '60s'];

const GATEWAY = "$$(ip route | awk '/default/ { print $$3 }')";

/** Runs `up` until each of the services has said what it reached. */
async function reachedUnderUp(file, runtime, services) {
  const out = join(folderWith(), 'out');
  const up = startCli(['up', '--compose', file, '--runtime', runtime, '--out', out]);
  await up.printed(/leads term/);
  const logFile = (service) => join(out, 'logs', `${service}.log`);
  const log = (service) => readFileSync(logFile(service), 'utf8');
  const reachedBy = (service) => existsSync(logFile(service)) && /reached: (.*)\./.exec(log(service));
  await vi.waitUntil(() => services.every(reachedBy), 60_000);
  return { up, log, reached: services.map((service) => reachedBy(service)[1].trim()) };
}

test('on docker only what `reach` names is reached, and ports are still published', async (context) => {
  const image = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const outsider = await startOutsider(image);
  const script = trying({
    address: `${outsider.address} ${OPEN}`,
    name: `backups.example ${OPEN}`,
    'other-port': `${outsider.address} ${SHUT}`,
    gateway: `${GATEWAY} ${OPEN}`,
  });
  const job = { image, command: ['sh', '-c', script] };
  const file = etcdCompose(image, {
    member: () => ({ entrypoint: ['sh', '-c', `${script}; exec "$$@"`, 'sh'], ports: ['127.0.0.1::2379'] }),
    rest: {
      'x-conan': { reach: [`backups.example:${OPEN}`] },
      services: {
        job: { ...job, scale: 2, networks: ['apart'], extra_hosts: ['backups.example:host-gateway'] },
        sidecar: { ...job, network_mode: 'service:n1' },
      },
      networks: { apart: null },
    },
  });
  const { up, reached } = await reachedUnderUp(file, 'docker', ['n1', 'job-1', 'job-2', 'sidecar']);
  expect(reached).toEqual(Array(4).fill('address name'));
  await up.printed(RegExp(`may reach backups.example:${OPEN}/tcp`));
  const [, endpoint] = await up.printed(/n2:2379 is published on (\S+)/);
  expect(docker('exec', outsider.id, 'etcdctl', ...PATIENCE, '--endpoints', endpoint, 'put', 'a', 'b')).toBe(
    'OK',
  );
});

test('on docker neither the survey nor a round has a way out', async (context) => {
  const image = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const { address } = await startOutsider(image);
  // No member would start, in the survey or afterwards, if this found a way.
  const script = `${trying({ address: `${address} ${OPEN}`, gateway: `${GATEWAY} ${OPEN}` })} | grep -x 'reached: .'`;
  const file = etcdCompose(image, {
    member: () => ({ depends_on: { job: { condition: 'service_completed_successfully' } } }),
    rest: {
      services: {
        job: { image, command: ['sh', '-c', script] },
        unclear: { image, command: 'echo no member' },
      },
    },
  });
  const { status, output } = await startCli(['run', '--compose', file, '--runtime', 'docker'], {
    cwd: folderWith(),
  }).ended;
  expect([status, output]).toEqual([0, expect.stringContaining('started once')]);
});

test('on docker a service that flushes its firewall still has no way out', async (context) => {
  const image = needRuntime(context, 'docker', 'etcd', 'nft');
  const { address } = await startOutsider(image);
  const script = trying({ address: `${address} ${OPEN}`, gateway: `${GATEWAY} ${OPEN}` });
  const job = { image, cap_add: ['NET_ADMIN'], command: ['sh', '-c', `nft flush ruleset && ${script}`] };
  const file = etcdCompose(image, {
    rest: { 'x-conan': { members: ['n1', 'n2', 'n3'] }, services: { job } },
  });
  expect((await reachedUnderUp(file, 'docker', ['job'])).reached).toEqual(['']);
});

test('on local there is no way to this machine', async (context) => {
  const image = needRuntime(context, 'local', 'etcd', 'busybox');
  const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const script = `nc() { busybox nc "$$@"; }; ${trying({ loopback: `127.0.0.1 ${server.address().port}` })}`;
  const job = { command: ['sh', '-c', `cat /proc/net/route; ${script}`] };
  const file = etcdCompose(image, { rest: { services: { job } } });
  const { reached, log } = await reachedUnderUp(file, 'local', ['job']);
  expect(reached).toEqual(['']);
  // The one route is that of its own subnet, with no gateway.
  expect(log('job').match(/^eth\S+\s+\S+\s+\S+/gm)).toEqual(['eth0\t00004D0A\t00000000']);
});
