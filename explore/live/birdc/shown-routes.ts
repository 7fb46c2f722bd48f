/** The routes in the text of `show route all`. */
import { parseAddress, parsePrefix } from '../../../model/bgp.ts';
import type { AsPath, Attributes, PathSegment, Prefix, Route } from '../../../model/bgp.ts';
import { getOrInsert } from '../../../model/maps.ts';

/** `PREFIX unicast [PROTOCOL TIME] * (100)`. Further routes to a prefix leave it out. */
const ROUTE_LINE = /^(\S*) +\w* \[(\S+) [^\]]*\]/;

const SEGMENT = /(\(\{|\(|\{)?(\d[\d ]*)/g;
const SEGMENT_KINDS: Readonly<Record<string, PathSegment['kind']>> = {
  '{': 'set',
  '(': 'confederation-sequence',
  '({': 'confederation-set',
};

export interface ShownRoute extends Route {
  readonly protocol: string;
}

/** Their attributes are as the import filter left them. A route of another protocol than BGP has an empty path. */
export function parseShownRoutes(lines: Iterable<string>): ShownRoute[] {
  const routes: ShownRoute[] = [];
  // Most routes of a full table have the same attributes as some other.
  const known = new Map<string, Attributes>();
  let head: Omit<ShownRoute, 'attributes'> | undefined;
  let prefix: Prefix | undefined;
  let details = '';
  const finish = (): void => {
    if (head) {
      routes.push({ ...head, attributes: getOrInsert(known, details, () => parseAttributes(details)) });
    }
  };
  for (const line of lines) {
    if (line.startsWith('\t')) {
      // A long list goes on in lines that have two tabs.
      details += line.startsWith('\t\t') ? line : `\n${line}`;
      continue;
    }
    finish();
    const [, network, protocol] = ROUTE_LINE.exec(line) ?? [];
    if (network !== '') prefix = parsePrefix(network ?? '');
    head = prefix && protocol ? { prefix, protocol } : undefined;
    details = '';
  }
  finish();
  return routes;
}

function parseAttributes(details: string): Attributes {
  const values = new Map(
    [...details.matchAll(/^\tBGP\.(\w+): ?(.*)/gm)].map(([, name, text = '']) => [name, text]),
  );
  const numberOf = (name: string): number | undefined =>
    values.has(name) ? Number(values.get(name)) : undefined;
  const tuplesOf = (name: string): number[][] | undefined =>
    values
      .get(name)
      ?.match(/\([^)]*\)/g)
      ?.map(numbersIn);
  const origin = values.get('origin')?.toLowerCase();
  return {
    origin: origin === 'igp' || origin === 'egp' ? origin : 'incomplete',
    path: parsePath(values.get('as_path') ?? ''),
    nextHop: parseAddress(values.get('next_hop')?.split(' ')[0] ?? ''),
    med: numberOf('med'),
    localPreference: numberOf('local_pref'),
    communities: tuplesOf('community')?.map(([as = 0, value = 0]) => [as, value]),
    largeCommunities: tuplesOf('large_community')?.map(([as = 0, first = 0, second = 0]) => [
      as,
      first,
      second,
    ]),
  };
}

function parsePath(text: string): AsPath {
  const path = [...text.matchAll(SEGMENT)].map(([, opening = '', members = '']) => ({
    kind: SEGMENT_KINDS[opening] ?? 'sequence',
    numbers: numbersIn(members),
  }));
  // BIRD cuts a path short at about 500 characters. Ending it in a set says that its origin is not known.
  return text.endsWith('...') ? [...path, { kind: 'set', numbers: [0] }] : path;
}

function numbersIn(text: string): number[] {
  return text.match(/\d+/g)?.map(Number) ?? [];
}
