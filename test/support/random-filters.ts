/** Random BIRD filters and routes. Both draw on the same few numbers and prefixes, so that tests often match. */
import type { Random } from '../../model/random.ts';
import { ADDRESS_BITS, formatAddress, formatPrefix, parseAddress, prefixOf } from '../../model/bgp.ts';
import type { Address, Family, PathSegment, Prefix, Route } from '../../model/bgp.ts';

export const LOCAL_AS = 65000;

const NUMBERS = [0, 1, 2, 3, 7, 64500, 64501, 70000, 4_294_967_295];
const SMALL = [0, 1, 2, 3];
const address = (text: string) => parseAddress(text) as Address;
const ADDRESSES = {
  ipv4: [
    '10.0.0.0',
    '10.1.128.0',
    '10.1.129.77',
    '192.0.2.128',
    '0.0.0.0',
    '127.1.0.0',
    '223.255.0.1',
    '255.255.255.255',
  ].map(address),
  ipv6: [
    '2001:db8::',
    '2001:db8:8000::',
    '2001:db8:8001::1',
    '::',
    'fe80::',
    'fec0::',
    'ff02::1',
    '::a00:1',
    '::1:0:0:0',
  ].map(address),
};
const LENGTHS = {
  ipv4: [0, 1, 7, 8, 9, 16, 17, 23, 24, 25, 32],
  ipv6: [0, 3, 10, 32, 33, 47, 48, 64, 80, 127, 128],
};
const NEXT_HOPS = {
  ipv4: ['10.200.0.1', '10.200.0.2', '127.0.0.9'],
  ipv6: ['2001:db8:ffff::1', '2001:db8:ffff::2'],
};

function several<Item>(random: Random, least: number, most: number, make: () => Item): Item[] {
  return Array.from({ length: random.integer(least, most) }, make);
}

function distinct<Item>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [String(item), item])).values()];
}

function randomPrefix(random: Random, family: Family): Prefix {
  return prefixOf(random.pick(ADDRESSES[family]), random.pick(LENGTHS[family]));
}

export function randomRoute(random: Random, family: Family, peerAs: number): Route {
  const number = () => (random.chance(0.02) ? LOCAL_AS : random.pick(NUMBERS));
  const small = () => random.pick(SMALL);
  const sometimes = <Item>(item: Item) => (random.chance(0.4) ? item : undefined);
  const path: PathSegment[] = several(random, 0, 3, () => ({
    kind: random.chance(0.2) ? 'set' : 'sequence',
    numbers: several(random, 1, 2, number),
  }));
  return {
    prefix: randomPrefix(random, family),
    attributes: {
      origin: random.pick(['igp', 'egp', 'incomplete'] as const),
      path: random.chance(0.5) ? [{ kind: 'sequence', numbers: [peerAs] }, ...path] : path,
      nextHop: address(random.pick(NEXT_HOPS[family])),
      med: sometimes(random.pick(NUMBERS)),
      localPreference: sometimes(random.pick([1, 100, 200])),
      communities: distinct(several(random, 0, 4, () => [small(), small()] as const)),
      largeCommunities: distinct(several(random, 0, 3, () => [small(), small(), small()] as const)),
      extendedCommunities: distinct(
        several(
          random,
          0,
          2,
          () => (BigInt(random.pick([2, 3])) << 48n) + (BigInt(small()) << 32n) + BigInt(small()),
        ),
      ),
    },
  };
}

/** Writes one filter, with the functions and constants before it. Their names start with `name`. */
export class FilterWriter {
  readonly #predicates: string[] = [];
  #isInFunction = false;

  constructor(
    private readonly random: Random,
    private readonly name: string,
  ) {}

  write(): string {
    const { name } = this;
    const variables = 'int x; bool b; clist c;';
    const start = () => `x = ${this.#small()}; b = ${this.random.chance(0.5)}; c = bgp_community;`;
    const parts = [
      `define ${name}_numbers = ${this.#numberSet()};`,
      `define ${name}_nets = ${this.#prefixSet()};`,
    ];
    this.#isInFunction = true;
    for (const index of [0, 1]) {
      const ending = this.random.chance(0.95) ? `return ${this.#condition(1)};` : '';
      parts.push(
        `function ${name}_${index}(int n) ${variables} {\n${start()}\n${this.#statements(1, 2)}\n${ending}\n}`,
      );
      this.#predicates.push(`${name}_${index}`);
    }
    this.#isInFunction = false;
    const ending = this.#oneOf(
      () => 'accept;',
      () => `if ${this.#condition(1)} then accept;`,
      () => `return ${this.#condition(1)};`,
    );
    parts.push(`filter ${name} ${variables} {\n${start()}\n${this.#statements(2, 6)}\n${ending}\n}`);
    return parts.join('\n');
  }

  #oneOf(...writers: (() => string)[]): string {
    return this.random.pick(writers)();
  }

  #list(most: number, write: () => string): string {
    return several(this.random, 1, most, write).join(', ');
  }

  #small = () => String(this.random.pick(SMALL));
  #number = () => String(this.random.pick(NUMBERS));
  #family = () => this.random.pick(['ipv4', 'ipv6'] as const);
  #prefix = (family = this.#family()) => formatPrefix(randomPrefix(this.random, family));
  #address = (family = this.#family()) => formatAddress(this.random.pick(ADDRESSES[family]));
  #relation = () => this.random.pick(['=', '!=', '<', '<=', '>', '>=']);
  #match = () => this.random.pick(['~', '~', '!~']);

  #span(pool: readonly number[]): string {
    const [one, other] = [this.random.pick(pool), this.random.pick(pool)];
    return this.random.chance(0.6) ? `${one}` : `${Math.min(one, other)}..${Math.max(one, other)}`;
  }

  #numberSet = () => (this.random.chance(0.03) ? '[]' : `[${this.#list(5, () => this.#span(NUMBERS))}]`);

  #prefixSet(): string {
    const family = this.#family();
    const lengths = () =>
      several(this.random, 2, 2, () => this.random.pick(LENGTHS[family])).sort((a, b) => a - b);
    return `[${this.#list(4, () => this.#prefix(family) + this.random.pick(['', '+', '+', '-', `{${lengths().join()}}`]))}]`;
  }

  /** A list attribute, one of its values, and a set of them. */
  #communities(): { list: string; one: string; set: string } {
    const part = () => (this.random.chance(0.3) ? '*' : this.#span(SMALL));
    const [a, b, c] = [this.#small(), this.#small(), this.#small()];
    const kind = this.random.pick(['rt', 'ro']);
    const large = () =>
      this.random.pick([`(${a}, ${this.#small()}, ${part()})`, `(${a}, ${part()}, *)`, `(${part()}, *, *)`]);
    const pairs = `[${this.#list(3, () => this.random.pick([`(${this.#span(SMALL)}, ${part()})`, `(0, ${a})..(${b} + 1, 3)`]))}]`;
    return this.random.pick([
      { list: 'bgp_community', one: `(${a}, ${b})`, set: pairs },
      { list: 'bgp_community', one: `(x, ${b})`, set: pairs },
      { list: 'bgp_large_community', one: `(${a}, ${b}, ${c})`, set: `[${this.#list(2, large)}]` },
      { list: 'bgp_ext_community', one: `(${kind}, ${a}, ${b})`, set: `[(${kind}, ${a}, ${part()})]` },
    ]);
  }

  #mask(): string {
    const hop = () => this.random.pick(['?', this.#span(NUMBERS), this.#numberSet(), '(x + 1)']);
    const item = () => (this.random.chance(0.35) ? '*' : hop() + (this.random.chance(0.2) ? '+' : ''));
    return `[= ${several(this.random, 0, 4, item).join(' ')} =]`;
  }

  #end = () => `bgp_path.${this.random.pick(['first', 'last', 'last_nonaggregated'])}`;

  #integer(): string {
    const { list } = this.#communities();
    const plain = this.random.pick([
      this.#end(),
      this.#end(),
      'bgp_path.len',
      'net.len',
      'bgp_med',
      'bgp_local_pref',
      `${list}.len`,
      'x',
      this.#isInFunction ? 'n' : 'preference',
    ]);
    return this.random.chance(0.8) ? plain : `${plain} ${this.random.pick(['+', '-'])} ${this.#number()}`;
  }

  #test(): string {
    const { random, name } = this;
    const { list, one, set } = this.#communities();
    const length = () => random.pick(LENGTHS[this.#family()]);
    const roa = () => random.pick(['ROA_VALID', 'ROA_INVALID', 'ROA_UNKNOWN']);
    return this.#oneOf(
      () => `net ${this.#match()} ${this.#prefixSet()}`,
      () => `net ${this.#match()} ${random.pick([`${name}_nets`, this.#prefix()])}`,
      () =>
        random.pick([
          `net = ${this.#prefix()}`,
          `${this.#prefix()} ~ net`,
          'net.type = NET_IP4',
          'net.ip.is_v4',
        ]),
      () => `net.len ${random.pick(['', '* 2', '/ 8', '+ x'])} ${this.#relation()} ${length()}`,
      () =>
        `net.ip${random.pick(['', '.mask(8)', '.mask(17)'])} ${random.pick([`~ ${this.#prefix()}`, `${this.#relation()} ${this.#address()}`])}`,
      () =>
        `${this.#integer()} ${this.#relation()} ${random.pick([this.#number(), this.#small(), '100', 'x'])}`,
      () => `${this.#integer()} ${this.#match()} ${random.pick([this.#numberSet(), `${name}_numbers`])}`,
      () =>
        random.pick([
          `${this.#end()} = ${this.#end()}`,
          `${this.#number()} ~ bgp_path`,
          'bgp_path.len < net.len',
        ]),
      () => `bgp_path ${this.#match()} ${this.#numberSet()}`,
      () => `bgp_path ${this.#match()} ${this.#mask()}`,
      () => `${one} ${this.#match()} ${list}`,
      () => `${list} ${this.#match()} ${set}`,
      () =>
        random.pick([
          `(${this.#small()}, ${this.#small()}) ~ c`,
          `filter(${list}, ${set}).len > 1`,
          'bgp_community.len + bgp_large_community.len > 3',
        ]),
      () => `defined(${random.pick([list, 'bgp_med', 'bgp_local_pref', 'bgp_path', 'colour'])})`,
      () => `bgp_origin ${this.#relation()} ORIGIN_${random.pick(['IGP', 'EGP', 'INCOMPLETE'])}`,
      () =>
        random.pick([
          `bgp_next_hop = ${random.pick(NEXT_HOPS[this.#family()])}`,
          'bgp_next_hop = from',
          'from ~ 10.0.0.0/8',
        ]),
      () =>
        random.pick([
          'source = RTS_BGP',
          'source ~ [RTS_STATIC, RTS_OSPF]',
          'proto ~ "p*1"',
          'proto = "peer2"',
          'b',
          'colour = 1',
        ]),
      () =>
        `roa_check(${random.pick(['roas4', 'roas6'])}${random.pick(['', `, net, ${this.#end()}`])}) = ${roa()}`,
      () =>
        this.#predicates.length > 0
          ? `${random.pick(this.#predicates)}(${random.pick([this.#small(), 'x', this.#end()])})`
          : 'b',
    );
  }

  #condition(depth: number): string {
    if (depth === 0 || this.random.chance(0.5)) return this.#test();
    const inner = () => this.#condition(depth - 1);
    const connective = () => this.random.pick(['&&', '||']);
    return this.#oneOf(
      () => `!(${inner()})`,
      () => `(${inner()}) ${connective()} (${inner()})`,
      () => `${inner()} ${connective()} ${inner()} ${connective()} ${inner()}`,
    );
  }

  #change(): string {
    const { random } = this;
    const { list, one, set } = this.#communities();
    return this.#oneOf(
      () => `${list}.add(${one});`,
      () => `${list}.delete(${random.pick([one, set])});`,
      () =>
        random.pick([
          `${list}.filter(${set});`,
          `${list}.empty;`,
          `${list} = add(delete(${list}, ${set}), ${one});`,
        ]),
      () =>
        random.pick([
          `bgp_path.prepend(${this.#number()});`,
          `bgp_path.delete(${random.pick([this.#number(), this.#numberSet()])});`,
        ]),
      () =>
        random.pick([
          'c = bgp_community;',
          'bgp_community = c;',
          'c = -empty-;',
          'unset(bgp_med);',
          `unset(${list});`,
        ]),
      () =>
        `${random.pick(['bgp_med', 'bgp_local_pref', 'colour'])} = ${random.pick([this.#number(), this.#integer()])};`,
      () =>
        random.pick([
          `x = ${this.#small()};`,
          'x = x + 1;',
          `b = ${this.#condition(1)};`,
          'print "at ", net;',
        ]),
    );
  }

  #statements(depth: number, most: number): string {
    return several(this.random, 1, most, () => this.#statement(depth)).join('\n');
  }

  #statement(depth: number): string {
    const { random } = this;
    if (depth === 0 || random.chance(0.25)) return this.#change();
    const exit = () =>
      this.#isInFunction && random.chance(0.8)
        ? `return ${random.chance(0.5)};`
        : random.pick(['accept;', 'reject "no";']);
    const body = () => `{ ${this.#statements(depth - 1, 2)} ${random.chance(0.4) ? exit() : ''} }`;
    const arm = () => `${this.#list(2, () => this.#span(NUMBERS))} : ${body()}`;
    return this.#oneOf(
      () => `if ${this.#condition(2)} then ${exit()}`,
      () => `if ${this.#condition(2)} then ${body()}`,
      () => `if ${this.#condition(1)} then ${body()} else ${body()}`,
      () =>
        `case ${this.#integer()} {\n${several(random, 1, 3, arm).join('\n')}\n${random.chance(0.6) ? `else: ${body()}` : ''} }`,
    );
  }
}

export function randomRoas(random: Random, family: Family): string {
  const roas = several(random, 3, 8, () => {
    const prefix = prefixOf(
      random.pick(ADDRESSES[family].slice(0, 3)),
      random.pick(LENGTHS[family].slice(3)),
    );
    return `route ${formatPrefix(prefix)} max ${random.integer(prefix.length, ADDRESS_BITS[family])} as ${random.pick(NUMBERS)};`;
  });
  return [...new Set(roas)].join('\n');
}
