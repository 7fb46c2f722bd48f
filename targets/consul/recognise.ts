import { isIPv4 } from 'node:net';
import type { KeyFiles } from '../../model/keys.ts';
import { raftTimeouts } from '../common/hashicorp-raft.ts';
import { OUT_OF_REACH, reachable } from '../common/loopback.ts';
import type { Launch, Membership, MemberSettings } from '../target.ts';
import { configurationOf, type Configuration } from './configuration.ts';

const SERVER_PORT = 8300;
const SERF_LAN_PORT = 8301;
const HTTP_PORT = 8500;

/** The library's timeouts, which Consul multiplies. */
export const BASE_TIMEOUT_MS = 1000;
const DEFAULT_MULTIPLIER = 5;

export const DEFAULTS: MemberSettings = {
  peers: [{ port: SERVER_PORT }],
  gossipPort: SERF_LAN_PORT,
  client: { port: HTTP_PORT },
  timeouts: raftTimeouts(DEFAULT_MULTIPLIER * BASE_TIMEOUT_MS),
};

/** The names that the management token's setting has had, newest first. */
const MANAGEMENT_TOKENS = ['acl.tokens.initial_management', 'acl.tokens.master', 'acl_master_token'];

/** Only servers are members: a client agent takes no part in Raft. */
export function recognise(launch: Launch): MemberSettings | undefined {
  const settings = configurationOf(launch);
  if (settings?.get('server') !== 'true') return undefined;
  // The address may also be a template, which only the running agent can fill in.
  const address = settings.get('advertise_addr') ?? settings.get('bind_addr') ?? '';
  const host = isIPv4(address) && address !== '0.0.0.0' ? address : undefined;
  const multiplier = Number(settings.get('performance.raft_multiplier')) || DEFAULT_MULTIPLIER;
  return {
    peers: [{ host, port: Number(settings.get('ports.server')) || SERVER_PORT }],
    gossipPort: Number(settings.get('ports.serf_lan')) || SERF_LAN_PORT,
    membership: membershipOf(settings),
    peerKeys: keyFilesOf(settings, 'internal_rpc'),
    client: clientOf(settings, launch),
    timeouts: raftTimeouts(multiplier * BASE_TIMEOUT_MS),
  };
}

/** A server that joins nobody, and may not elect itself, waits to be joined. */
function membershipOf(settings: Configuration): Membership {
  const seeds = [...settings.list('retry_join'), ...settings.list('start_join')];
  const electsItself = settings.get('bootstrap') === 'true' || settings.get('bootstrap_expect') === '1';
  return {
    seeds: seeds.length > 0 || electsItself ? seeds : undefined,
    datacenter: (settings.get('datacenter') ?? 'dc1').toLowerCase(),
  };
}

/** From 1.12 each listener may have its own files, in a `tls` block. */
function keyFilesOf(settings: Configuration, listener: string): KeyFiles | undefined {
  const file = (name: string): string | undefined =>
    settings.get(`tls.${listener}.${name}`) ?? settings.get(`tls.defaults.${name}`) ?? settings.get(name);
  const [cert, key] = [file('cert_file'), file('key_file')];
  return cert && key ? { cert, key } : undefined;
}

function clientOf(settings: Configuration, { environment }: Launch): MemberSettings['client'] {
  const listenersOf = (
    scheme: string,
    fallback: number,
  ): { scheme: string; host: string; port: number }[] => {
    const addresses = settings.get(`addresses.${scheme}`) ?? settings.get('client_addr') ?? '127.0.0.1';
    const port = Number(settings.get(`ports.${scheme}`)) || fallback;
    return port > 0 ? addresses.split(/\s+/).map((host) => ({ scheme, host, port })) : [];
  };
  const [listener] = reachable([...listenersOf('http', HTTP_PORT), ...listenersOf('https', -1)]);
  if (!listener) return { problem: OUT_OF_REACH };
  const token =
    MANAGEMENT_TOKENS.map((path) => settings.get(path)).find(Boolean) ?? environment.CONSUL_HTTP_TOKEN;
  return {
    port: listener.port,
    tls: listener.scheme === 'https' ? (keyFilesOf(settings, 'https') ?? {}) : undefined,
    login: token ? { token } : undefined,
  };
}
