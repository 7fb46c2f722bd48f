import { InputError } from '../../model/errors.ts';
import { argumentsOf } from '../common/flags.ts';
import type { Launch, MemberSettings } from '../target.ts';
import { configurationPaths } from './command-line.ts';

const BGP_PORT = 179;
const DEFAULT_HOLD_SECONDS = 240;

/** Comments, and strings, in which `#` starts none. */
const NOT_CODE = /"[^"\n]*"|#.*|\/\*[^]*?\*\//g;

/** Settings of the TCP connection itself, which the proxy's own connections do not have. */
const UNPROXIED = /\bpassword\s|\bttl\s+security\s*(on|yes|;)/;

function settingsWith(ports: readonly number[], holdSeconds: number): MemberSettings {
  return {
    peers: [...new Set([BGP_PORT, ...ports])].map((port) => ({ port })),
    client: { problem: 'a router has no clients' },
    timeouts: { heartbeatMs: Math.round((holdSeconds * 1000) / 3), electionMs: holdSeconds * 1000 },
  };
}

export const DEFAULTS = settingsWith([], DEFAULT_HOLD_SECONDS);

export function recognise(launch: Launch): MemberSettings | undefined {
  const isImage = /(^|\/)bird2?(:|@|$)/.test(launch.image ?? '') && (launch.words[0] ?? '-').startsWith('-');
  const words = isImage ? launch.words : argumentsOf('bird', launch.words);
  if (!words) return undefined;
  const [[path, text] = ['', '']] = configurationPaths(words).flatMap((each) => [...launch.filesAt(each)]);
  const peerings = bgpBlocksOf(text);

  const unproxied = UNPROXIED.exec(peerings);
  if (unproxied) {
    const line = peerings.slice(0, unproxied.index).split('\n').length;
    throw new InputError(
      `${path}:${line}: a peering with a "password" or "ttl security" cannot pass the proxy; leave it out for this run`,
    );
  }
  const numbers = (pattern: RegExp): number[] => [...peerings.matchAll(pattern)].map(([, n]) => Number(n));
  const holdTimes = numbers(/(?<!startup\s+)\bhold\s+time\s+([1-9]\d*)/g);
  return settingsWith(
    numbers(/\blocal\b[^;]*\bport\s+(\d+)/g),
    holdTimes.length > 0 ? Math.max(...holdTimes) : DEFAULT_HOLD_SECONDS,
  );
}

/** The code of the BGP protocols and templates alone, each part on the line where it was. */
function bgpBlocksOf(text: string): string {
  const blank = (part: string): string => part.replace(/[^\n]+/g, ' ');
  let depth = 0;
  let isInside = false;
  return text
    .replace(NOT_CODE, blank)
    .split(/(?<=[{}])/)
    .map((part) => {
      const kept = isInside ? part : blank(part);
      if (depth === 0) isInside = /\b(protocol|template)\s+bgp\b[^;]*\{$/.test(part);
      depth += part.endsWith('{') ? 1 : -1;
      isInside &&= depth > 0;
      return kept;
    })
    .join('');
}
