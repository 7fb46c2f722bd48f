import type { KeyFiles } from '../../model/keys.ts';
import { argumentsOf } from '../common/flags.ts';
import { OUT_OF_REACH, reachable } from '../common/loopback.ts';
import type { Launch, Membership, MemberSettings } from '../target.ts';
import { credentialsOf } from './credentials.ts';
import { BITNAMI_DATA_FOLDER, isBitnami } from './image.ts';
import { settingsOf, type Setting } from './settings.ts';

export const DEFAULTS = {
  peers: [{ port: 2380 }],
  client: { port: 2379 },
  timeouts: { heartbeatMs: 100, electionMs: 1000 },
} satisfies MemberSettings;

/** The same image runs these, often with the members' own environment. */
const OTHER_ROLES = ['gateway', 'grpc-proxy'];
const OTHER_PROGRAMS = ['etcdctl', 'etcdutl', 'benchmark'];

interface Url {
  readonly scheme: string;
  readonly host: string;
  readonly port: number;
}

/** Lenient, because a host may still hold shell syntax such as `$(hostname)`. */
function parseUrls(list = ''): Url[] {
  return list.split(',').flatMap((url) => {
    const [, scheme, host, port] = /^\s*(https?):\/\/(.*):(\d+)\/?\s*$/.exec(url) ?? [];
    return scheme === undefined || host === undefined ? [] : [{ scheme, host, port: Number(port) }];
  });
}

export function recognise(launch: Launch): MemberSettings | undefined {
  const { words } = launch;
  const own = argumentsOf('etcd', words);
  if (!own && OTHER_PROGRAMS.some((program) => argumentsOf(program, words))) return undefined;
  const [role = ''] = own ?? words;
  const setting = settingsOf(launch);
  if (OTHER_ROLES.includes(role) || (setting('proxy') ?? 'off') !== 'off') return undefined;

  const advertised = parseUrls(setting('initial-advertise-peer-urls'));
  const peers =
    advertised.length > 0 ? advertised : parseUrls(setting('listen-peer-urls')).map(({ port }) => ({ port }));
  if (peers.length === 0) return undefined;
  return {
    peers,
    isFounder:
      setting('initial-cluster') !== undefined && (setting('initial-cluster-state') ?? 'new') === 'new',
    membership: membershipOf(setting, own ? words.slice(0, -own.length - 1) : []),
    peerKeys: peerKeysOf(setting),
    client: clientOf(setting, launch),
    timeouts: {
      heartbeatMs: Number(setting('heartbeat-interval')) || DEFAULTS.timeouts.heartbeatMs,
      electionMs: Number(setting('election-timeout')) || DEFAULTS.timeouts.electionMs,
    },
  };
}

export function dataFolders(launch: Launch): string[] {
  const setting = settingsOf(launch);
  const ofImage = isBitnami(launch) ? BITNAMI_DATA_FOLDER : undefined;
  return [dataFolderOf(setting), setting('wal-dir'), ofImage].filter((folder) => folder !== undefined);
}

/** `before` is what a script does before it runs etcd. */
function membershipOf(setting: Setting, before: readonly string[]): Membership {
  const discovery = ['discovery', 'discovery-token', 'discovery-srv', 'discovery-srv-name'].map(setting);
  if (discovery.some(Boolean)) return { discovery: discovery.join(' ') };
  const listed = setting('initial-cluster');
  if (listed) return { seeds: listed.split(',').map((entry) => entry.replace(/^[^=]*=/, '')) };
  // A script can export the list that `etcdctl member add` prints.
  const mayJoin = setting('initial-cluster-state') === 'existing' || before.some((word) => word !== 'exec');
  return mayJoin ? {} : { seeds: [] };
}

function dataFolderOf(setting: Setting): string {
  return setting('data-dir') ?? `${setting('name') ?? 'default'}.etcd`;
}

function keyFilesOf(setting: Setting, prefix: string): KeyFiles | undefined {
  const [cert, key] = [setting(`${prefix}cert-file`), setting(`${prefix}key-file`)];
  return cert && key ? { cert, key } : undefined;
}

function peerKeysOf(setting: Setting): MemberSettings['peerKeys'] {
  const named = keyFilesOf(setting, 'peer-');
  if (named) return { ...named, dialer: keyFilesOf(setting, 'peer-client-') };
  if (!/https:/.test(setting('listen-peer-urls') ?? '')) return undefined;
  // With auto-TLS a member makes its own certificate, and keeps it with its data.
  const folder = `${dataFolderOf(setting)}/fixtures/peer`;
  return { cert: `${folder}/cert.pem`, key: `${folder}/key.pem` };
}

function clientOf(setting: Setting, launch: Launch): MemberSettings['client'] {
  const urls = parseUrls(setting('listen-client-urls'));
  if (urls.length === 0) return { ...DEFAULTS.client, ...credentialsOf(launch) };
  const [url] = reachable(
    ['http', 'https'].flatMap((wanted) => urls.filter(({ scheme }) => scheme === wanted)),
  );
  if (!url) return { problem: OUT_OF_REACH };
  // etcd's own gateway dials it with the server's certificate, so that one is good for a client too.
  const tls = keyFilesOf(setting, 'client-') ?? keyFilesOf(setting, '') ?? {};
  return { port: url.port, tls: url.scheme === 'https' ? tls : undefined, ...credentialsOf(launch) };
}
