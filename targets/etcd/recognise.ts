import { argumentsOf, flagValue } from '../flags.ts';
import type { Launch, MemberSettings } from '../target.ts';

export const DEFAULTS = {
  peers: [{ port: 2380 }],
  client: { port: 2379 },
  timeouts: { heartbeatMs: 100, electionMs: 1000 },
  isFounder: false,
} satisfies MemberSettings;

/** The same image runs these, often with the members' own environment. */
const OTHER_ROLES = ['gateway', 'grpc-proxy'];
const OTHER_PROGRAMS = ['etcdctl', 'etcdutl', 'benchmark'];

const LOOPBACK = /^(localhost|127\..*|\[::1\])$/;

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

export function recognise({ words, environment }: Launch): MemberSettings | undefined {
  const own = argumentsOf('etcd', words);
  if (!own && OTHER_PROGRAMS.some((program) => argumentsOf(program, words))) return undefined;
  const flags = own ?? words;
  const setting = (name: string): string | undefined =>
    flagValue(flags, name) ?? environment[`ETCD_${name.toUpperCase().replaceAll('-', '_')}`];
  if (OTHER_ROLES.includes(flags[0] ?? '') || (setting('proxy') ?? 'off') !== 'off') return undefined;

  const advertised = parseUrls(setting('initial-advertise-peer-urls'));
  const peers =
    advertised.length > 0 ? advertised : parseUrls(setting('listen-peer-urls')).map(({ port }) => ({ port }));
  if (peers.length === 0) return undefined;
  return {
    peers,
    isFounder:
      setting('initial-cluster') !== undefined && (setting('initial-cluster-state') ?? 'new') === 'new',
    client: clientOf(parseUrls(setting('listen-client-urls'))),
    timeouts: {
      heartbeatMs: Number(setting('heartbeat-interval')) || DEFAULTS.timeouts.heartbeatMs,
      electionMs: Number(setting('election-timeout')) || DEFAULTS.timeouts.electionMs,
    },
  };
}

function clientOf(urls: readonly Url[]): MemberSettings['client'] {
  // etcd itself would then listen on localhost, but images commonly set another default.
  if (urls.length === 0) return DEFAULTS.client;
  const reachable = urls.filter(({ host }) => !LOOPBACK.test(host));
  const plain = reachable.find(({ scheme }) => scheme === 'http');
  if (plain) return { port: plain.port };
  return {
    problem: reachable.length > 0 ? 'it serves clients over TLS only' : 'it serves clients on loopback only',
  };
}
