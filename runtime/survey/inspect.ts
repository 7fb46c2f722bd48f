/** Prints a container's `ContainerState`. It runs in that container's namespaces, from its text alone, so it imports nothing of ours. */
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { hostname, networkInterfaces } from 'node:os';
import { posix } from 'node:path';
import type { Endpoint } from '../../model/cluster.ts';
import type { ContainerState, Listener } from './inspector.ts';

const LARGEST_CONFIGURATION_BYTES = 1024 * 1024;
const [DIALLING, LISTENING] = ['02', '0A'];

const { paths } = JSON.parse(process.argv[1] ?? '') as { paths: string[] };

/** Processes and files come and go while we look. */
function unlessGone<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** The kernel writes each 32 bits in the machine's byte order, and the last of an IPv6 address may be an IPv4 one. */
function endpointOf(written = ''): Endpoint {
  const [address = '', port = ''] = written.split(':');
  const bytes = new Uint8Array(Uint32Array.of(parseInt(address.slice(-8), 16)).buffer);
  return { address: bytes.join('.'), port: parseInt(port, 16) };
}

const sockets = ['tcp', 'tcp6']
  .flatMap((table) =>
    unlessGone(() => readFileSync(`/proc/net/${table}`, 'utf8').trim().split('\n').slice(1)),
  )
  .map((line) => line.trim().split(/\s+/))
  .map((row) => ({ near: endpointOf(row[1]), far: endpointOf(row[2]), state: row[3], inode: row[9] }))
  .filter(({ near }) => !/^(127\.|0\.0\.0\.1$)/.test(near.address));

function filesAt(pid: string, path: string): Record<string, string> {
  const [root, wanted] = [`/proc/${pid}/root`, posix.resolve(readlinkSync(`/proc/${pid}/cwd`), path)];
  const read = (file: string): (readonly [string, string])[] => {
    const stats = statSync(root + file);
    const isReadable = stats.isFile() && stats.size <= LARGEST_CONFIGURATION_BYTES;
    return isReadable ? [[file, readFileSync(root + file, 'utf8')]] : [];
  };
  const within = unlessGone(() => readdirSync(root + wanted).sort()).map((name) => posix.join(wanted, name));
  return Object.fromEntries([wanted, ...within].flatMap((file) => unlessGone(() => read(file))));
}

function asListener(pid: string): Listener[] {
  const open = readdirSync(`/proc/${pid}/fd`).flatMap((descriptor) =>
    unlessGone(() => [readlinkSync(`/proc/${pid}/fd/${descriptor}`)]),
  );
  const ports = sockets
    .filter(({ state, inode }) => state === LISTENING && open.includes(`socket:[${inode}]`))
    .map(({ near }) => near.port);
  if (ports.length === 0) return [];
  const listIn = (file: string): string[] =>
    readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0').slice(0, -1);
  const variables = listIn('environ').map((each) => each.split(/=(.*)/s, 2) as [string, string]);
  const files = Object.fromEntries(paths.map((path) => [path, filesAt(pid, path)]));
  return [{ words: listIn('cmdline'), environment: Object.fromEntries(variables), ports, files }];
}

const state: ContainerState = {
  hostname: hostname(),
  addresses: Object.values(networkInterfaces()).flatMap((links = []) =>
    links.filter(({ internal, family }) => !internal && family === 'IPv4').map(({ address }) => address),
  ),
  listeners: readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => unlessGone(() => asListener(pid))),
  sockets: sockets
    .filter(({ state }) => state !== LISTENING && state !== DIALLING)
    .map(({ near, far }) => ({ near, far })),
};
console.log(JSON.stringify(state));
