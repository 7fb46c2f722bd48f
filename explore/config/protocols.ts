/** Protocols and templates. Of their options, only those that decide a route's fate are read. */
import { truth } from '../filter/values/values.ts';
import { NotUnderstood, type TokenCursor } from './cursor.ts';
import { literal, parseExpression, parsePrefix, parsePrimary } from './expressions.ts';
import { newRoutine, parseRoutine } from './statements.ts';
import type { Expression, ProtocolOptions, Policy, BirdProtocol, Roa, Statement } from './syntax.ts';
import type { Place } from './tokens.ts';

const CHANNEL = /^(ipv[46]|vpn[46]|roa[46]|flow[46]|mpls)\b/;
/** As in `protocol ospf v3 core`. */
const VARIANTS = new Map(Object.entries({ ospf: ['v2', 'v3'], rip: ['ng'] }));
const SWITCHES = new Map(Object.entries({ on: true, yes: true, off: false, no: false }));

const KEYS_WITH_VALUES = [
  'allow as sets',
  'allow bgp_local_pref',
  'allow local as',
  'confederation',
  'confederation member',
  'default bgp_local_pref',
  'disabled',
  'enforce first as',
  'extended next hop',
  'gateway recursive',
  'preference',
];

/** An option that is not among these is known by its first word. */
const LONG_KEYS = [
  ...KEYS_WITH_VALUES.filter((key) => key.includes(' ')),
  'export limit',
  'export table',
  'igp table',
  'import keep',
  'import limit',
  'import table',
  'local role',
  'peer table',
  'receive limit',
  'require roles',
  'source address',
  'strict bind',
  'ttl security',
].map((key) => key.split(' '));

/** Reads from `protocol` or `template` to the closing brace. */
export function parseProtocol(cursor: TokenCursor, earlier: ReadonlyMap<string, BirdProtocol>): BirdProtocol {
  const start = cursor.index;
  const place = cursor.next();
  const type = cursor.name();
  if (cursor.sees(...(VARIANTS.get(type) ?? []))) cursor.next();
  const name = cursor.sees('{', 'from') ? defaultName(type, earlier) : cursor.name();
  const parent = cursor.take('from') ? earlier.get(cursor.name()) : undefined;
  const protocol: BirdProtocol = {
    ...inherit(parent, place),
    name,
    type,
    isTemplate: place.text === 'template',
    parent,
    channels: new Map(
      [...(parent?.channels ?? [])].map(([family, channel]) => [family, inherit(channel, place)]),
    ),
    roas: [...(parent?.roas ?? [])],
    optionRanges: [],
    start,
    end: start,
  };
  parseOptions(cursor, protocol, protocol);
  return { ...protocol, end: cursor.index };
}

function defaultName(type: string, earlier: ReadonlyMap<string, BirdProtocol>): string {
  let number = 1;
  while (earlier.has(`${type}${number}`)) number++;
  return `${type}${number}`;
}

function inherit(parent: ProtocolOptions | undefined, place: Place): ProtocolOptions {
  return { ...parent, place, settings: new Map(parent?.settings) };
}

function parseOptions(cursor: TokenCursor, options: ProtocolOptions, protocol: BirdProtocol): void {
  cursor.expect('{');
  while (!cursor.take('}')) {
    if (cursor.take(';')) continue;
    const start = cursor.index;
    if (options === protocol && CHANNEL.test(cursor.peek().text)) {
      parseChannel(cursor, protocol);
      continue;
    }
    const place = cursor.peek();
    const key = LONG_KEYS.find((words) => cursor.take(...words))?.join(' ') ?? cursor.next().text;
    if (key === 'route') protocol.roas.push(parseRoa(cursor));
    // An MRT protocol's `table` may be a pattern, and it only reads routes.
    else if (protocol.type !== 'mrt') parseOption(cursor, key, place, options, protocol.type === 'bgp');
    cursor.skipTo(';', '}');
    cursor.take(';');
    protocol.optionRanges.push({ key, start, end: cursor.index });
  }
}

function parseChannel(cursor: TokenCursor, protocol: BirdProtocol): void {
  const place = cursor.peek();
  const words: string[] = [];
  while (!cursor.sees('{', ';')) words.push(cursor.next().text);
  const family = words.join(' ');
  const channel = inherit(protocol.channels.get(family), place);
  protocol.channels.set(family, channel);
  if (cursor.sees('{')) parseOptions(cursor, channel, protocol);
}

function parseOption(
  cursor: TokenCursor,
  key: string,
  place: Place,
  options: ProtocolOptions,
  isBgp: boolean,
): void {
  const { settings } = options;
  if (key === 'table') options.table = cursor.name();
  else if (key === 'peer table') options.peerTable = cursor.name();
  else if (key === 'igp table') options.interiorTable ??= cursor.name();
  else if (key === 'import' || key === 'export') options[key] = parsePolicy(cursor, place);
  else if (!isBgp && key !== 'disabled') return;
  else if (key === 'local' || key === 'neighbor') parseEndpoint(cursor, key, settings);
  else if (key === 'source address') settings.set('local', parsePrimary(cursor));
  else if (key === 'multihop' || key === 'direct') settings.set('direct', bool(place, key === 'direct'));
  else if (KEYS_WITH_VALUES.includes(key)) settings.set(key, parseValue(cursor));
}

function bool(place: Place, value: boolean): Expression {
  return literal(place, truth(value));
}

function parseValue(cursor: TokenCursor): Expression {
  const place = cursor.peek();
  const value = place.text === ';' ? true : SWITCHES.get(place.text);
  return value === undefined ? parsePrimary(cursor) : bool(place, value);
}

/** As in `neighbor fe80::1 % eth0 port 1179 as 64500`. */
function parseEndpoint(cursor: TokenCursor, key: string, settings: ProtocolOptions['settings']): void {
  while (!cursor.sees(';')) {
    const place = cursor.peek();
    if (cursor.take('as')) settings.set(`${key} as`, parsePrimary(cursor));
    else if (cursor.take('internal')) settings.set('internal', bool(place, true));
    else if (cursor.take('external')) settings.set('internal', bool(place, false));
    else if (cursor.take('port')) parsePrimary(cursor);
    else if (cursor.take('%')) cursor.next();
    else if (!cursor.take('range')) settings.set(key, parsePrimary(cursor));
  }
}

function parseRoa(cursor: TokenCursor): Roa | undefined {
  if (cursor.peek(3).text !== 'max') return undefined;
  const prefix = parsePrefix(cursor);
  cursor.expect('max');
  const longest = cursor.number();
  cursor.expect('as');
  return { prefix, longest, as: cursor.number() };
}

function parsePolicy(cursor: TokenCursor, place: Place): Policy {
  if (cursor.take('all')) return { place, filter: 'all' };
  if (cursor.take('none')) return { place, filter: 'none' };
  if (!cursor.take('filter')) {
    const body = cursor.attempt(() => parseWhere(cursor, place));
    return { place, filter: newRoutine(place, body) };
  }
  const named = cursor.meaningOf(cursor.peek());
  return {
    place,
    filter: named?.kind === 'routine' ? named.routine : parseRoutine(cursor, newRoutine(place)),
  };
}

/** A filter that returns a boolean accepts the routes for which it is true, as `where` does. */
function parseWhere(cursor: TokenCursor, place: Place): Statement {
  cursor.expect('where');
  const value = parseExpression(cursor);
  if (!cursor.sees(';')) throw new NotUnderstood(cursor.peek());
  return { place, kind: 'return', value };
}
