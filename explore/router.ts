/** What a configuration says about its BGP peerings, with the constants evaluated. */
import { FAMILIES, prefixOf, type Address, type Family } from '../model/bgp.ts';
import { EnvironmentError, InputError } from '../model/errors.ts';
import type {
  BirdConfiguration,
  Expression,
  ProtocolOptions,
  Policy,
  BirdProtocol,
  Roa,
} from './config/syntax.ts';
import { formatPlace } from './config/tokens.ts';
import { ConcolicFlow } from './filter/flow.ts';
import { Interpreter } from './filter/interpreter.ts';
import type { RoaTable } from './filter/operators/roas.ts';
import type { Value } from './filter/values/values.ts';
import { TRUE } from './symbolic/bdd.ts';
import { addressOfNumber } from './symbolic/attributes/numbers.ts';
import { RouteSpace } from './symbolic/space.ts';

/** For a neighbour that may have any AS but ours. */
const SOME_EXTERNAL_AS = 64496;
const MOST_NAMES_LISTED = 20;

export interface Peering {
  readonly name: string;
  readonly protocol: BirdProtocol;
  readonly localAs: number;
  readonly remoteAs: number;
  readonly localAddress?: Address;
  /** If `isRange`, one of the many that the neighbour may have. */
  readonly address: Address;
  readonly isRange: boolean;
  readonly isDirect: boolean;
  readonly families: readonly Family[];
}

/** A filter on a route's way in, the table behind it, and the pipes that it must still pass to count as accepted. */
export interface ImportStage {
  readonly policy: Policy;
  readonly table: string;
  readonly next: readonly ImportStage[];
}

/** The contents of ROA tables, by name, where they are known from elsewhere than the configuration. */
export type KnownRoas = ReadonlyMap<string, readonly Roa[]>;

export class Router {
  readonly peerings: readonly Peering[];
  readonly #enabled: readonly BirdProtocol[];
  readonly #evaluate = constantEvaluator();

  constructor(readonly configuration: BirdConfiguration) {
    const protocols = configuration.protocols.filter(({ isTemplate }) => !isTemplate);
    this.#enabled = protocols.filter((protocol) => !this.number(protocol, 'disabled'));
    this.peerings = protocols
      .filter(({ type }) => type === 'bgp')
      .map((protocol) => this.#peeringOf(protocol));
  }

  peering(name: string): Peering {
    const peering = this.peerings.find((each) => each.name === name);
    if (peering) return peering;
    const other = this.configuration.protocols.find((each) => each.name === name);
    const cause = other
      ? `is a ${other.isTemplate ? 'template' : `${other.type} protocol`}`
      : 'is not in the configuration';
    const names = this.peerings.slice(0, MOST_NAMES_LISTED).map((each) => each.name);
    if (names.length < this.peerings.length) names.push('...');
    throw new InputError(`the peer ${name} ${cause}; its BGP protocols are: ${names.join(', ') || 'none'}`);
  }

  isEnabled(protocol: BirdProtocol): boolean {
    return this.#enabled.includes(protocol);
  }

  /** An option that is a number, or a switch as 0 or 1. */
  number(options: ProtocolOptions, key: string): number | undefined {
    const value = this.#setting(options, key);
    if (value?.kind === 'bool') return Number(value.when === TRUE);
    return value?.kind === 'fixed' ? Number(value.value) : undefined;
  }

  tableOf({ table }: ProtocolOptions, family: string): string {
    return table ?? this.configuration.defaultTables.get(family) ?? '';
  }

  /** A route server may take everything into the peer's own table, and filter it on the pipe out of there. */
  entryOf({ protocol }: Peering, family: Family): ImportStage {
    const follow = (policy: Policy, table: string, passed: readonly string[]): ImportStage => {
      const pipes = this.#pipesFrom(table).filter(({ to }) => !passed.includes(to));
      const isOwn = !this.#isShared(table, protocol) && (passed.length === 0 || pipes.length === 1);
      return {
        policy,
        table,
        next: isOwn ? pipes.map((pipe) => follow(pipe.policy, pipe.to, [...passed, table])) : [],
      };
    };
    const channel = protocol.channels.get(family) ?? protocol;
    const policy: Policy = channel.import ?? { place: channel.place, filter: 'all' };
    return follow(policy, this.tableOf(channel, family), []);
  }

  /** The tables in which a route from the peer counts as accepted. */
  destinationsOf(peering: Peering, family: Family): string[] {
    const ends = ({ table, next }: ImportStage): string[] =>
      next.length === 0 ? [table] : next.flatMap(ends);
    return [...new Set(ends(this.entryOf(peering, family)))];
  }

  roaTable(name: string, known?: KnownRoas): RoaTable {
    const given = known?.get(name);
    if (given) return { name, roas: given, isComplete: true };
    // Undefined stands for the ROAs of a protocol that we cannot read.
    const fed = this.#channelsOf(name).flatMap(({ protocol, channel }) =>
      protocol.type === 'static' && (channel.import?.filter ?? 'all') === 'all' ? protocol.roas : [undefined],
    );
    const roas = fed.filter((roa) => roa !== undefined);
    return { name, roas, isComplete: roas.length === fed.length && this.#pipesFrom(name).length === 0 };
  }

  #channelsOf(table: string): { protocol: BirdProtocol; channel: ProtocolOptions }[] {
    return this.#enabled.flatMap((protocol) =>
      [...protocol.channels]
        .filter(([family, channel]) => this.tableOf(channel, family.replace(/ .*/, '')) === table)
        .map(([, channel]) => ({ protocol, channel })),
    );
  }

  #isShared(table: string, owner: BirdProtocol): boolean {
    return (
      FAMILIES.some((family) => this.configuration.defaultTables.get(family) === table) ||
      this.#channelsOf(table).some(
        ({ protocol, channel }) => protocol !== owner && (channel.export?.filter ?? 'none') !== 'none',
      )
    );
  }

  /** A pipe exports from its `table` to its `peer table`, and imports the other way. */
  #pipesFrom(from: string): { policy: Policy; to: string }[] {
    return this.#enabled.flatMap(({ type, place, table, peerTable, ...policies }) => {
      if (type !== 'pipe' || !table || !peerTable || ![table, peerTable].includes(from)) return [];
      const [policy, to] = from === table ? [policies.export, peerTable] : [policies.import, table];
      return [{ policy: policy ?? { place, filter: 'all' as const }, to }];
    });
  }

  #setting({ settings }: ProtocolOptions, key: string): Value | undefined {
    const expression = settings.get(key);
    const value = expression && this.#evaluate(expression);
    if (!expression || (value?.kind !== 'opaque' && value?.kind !== 'error')) return value;
    throw new EnvironmentError(`${formatPlace(expression.place)}: the value of \`${key}\` is not supported`);
  }

  #address(options: ProtocolOptions, key: string): Address | undefined {
    const value = this.#setting(options, key);
    if (value?.kind === 'fixed') return addressOfNumber(value.value);
    if (value?.kind !== 'prefix' || !value.prefix) return undefined;
    const second = { family: value.prefix.family, address: value.prefix.address + 1n };
    return prefixOf(second, value.prefix.length).address === value.prefix.address ? second : value.prefix;
  }

  #peeringOf(protocol: BirdProtocol): Peering {
    const localAs = this.number(protocol, 'local as') ?? 0;
    const unnamedAs = this.number(protocol, 'internal')
      ? localAs
      : SOME_EXTERNAL_AS + Number(localAs === SOME_EXTERNAL_AS);
    const remoteAs = this.number(protocol, 'neighbor as') || unnamedAs;
    const address = this.#address(protocol, 'neighbor');
    if (!address) {
      throw new EnvironmentError(
        `${formatPlace(protocol.place)}: this way to name a neighbor is not supported`,
      );
    }
    return {
      name: protocol.name,
      protocol,
      localAs,
      remoteAs,
      localAddress: this.#address(protocol, 'local'),
      address,
      isRange: this.#setting(protocol, 'neighbor')?.kind === 'prefix',
      isDirect: (this.number(protocol, 'direct') ?? Number(localAs !== remoteAs)) === 1,
      families: FAMILIES.filter((family) => protocol.channels.has(family)),
    };
  }
}

/** Constants need no route, so any will do. */
function constantEvaluator(): (expression: Expression) => Value {
  const sample = {
    prefix: { family: 'ipv4', address: 0n, length: 0 },
    attributes: { origin: 'igp', path: [] },
  } as const;
  const interpreter = new Interpreter(new ConcolicFlow(new RouteSpace(sample)), (name) => ({
    name,
    roas: [],
    isComplete: true,
  }));
  return (expression) =>
    interpreter.constant(expression, { routes: TRUE, attributes: TRUE, sample, store: new Map() });
}
