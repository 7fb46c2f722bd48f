/** The attributes that are one number each. */
import { formatAddress, type Address, type Attributes, type Family } from '../../../model/bgp.ts';
import { describeMatch, type Theory } from './facts.ts';
import { INTEGERS, LARGEST_INTEGER, Ranges } from '../ranges.ts';

/** Stands for an attribute that the UPDATE leaves out. */
export const ABSENT = -1n;

const ORIGINS = ['igp', 'egp', 'incomplete'] as const;

/** BIRD keeps an IPv4 address as the IPv6 address ::ffff:a.b.c.d, and so do our filters. */
export const IPV4_BASE = 0xffffn << 32n;
export const IPV4_ADDRESSES = INTEGERS.shift(IPV4_BASE);

export function numberOfAddress({ family, address }: Address): bigint {
  return family === 'ipv4' ? IPV4_BASE + address : address;
}

export function addressOfNumber(value: bigint): Address {
  return IPV4_ADDRESSES.has(value)
    ? { family: 'ipv4', address: value - IPV4_BASE }
    : { family: 'ipv6', address: value };
}

interface Field {
  readonly name: string;
  /** What an UPDATE can carry, the most ordinary values first. */
  readonly choices: readonly Ranges[];
  readonly read: (attributes: Attributes) => bigint;
  readonly write: (value: bigint) => Partial<Attributes>;
  readonly format?: (value: bigint) => string;
}

function theoryOf({ name, choices, read, write, format }: Field): Theory<Ranges> {
  return {
    key: (values) => values.key,
    holds: (values, { attributes }) => values.has(read(attributes)),
    satisfy(answers, near) {
      const excluded = Ranges.union(answers.flatMap(({ question, holds }) => (holds ? [] : [question])));
      const value = choices
        .map((choice) => choice.minus(excluded))
        .map((left) =>
          answers.reduce((rest, { question, holds }) => (holds ? rest.intersect(question) : rest), left),
        )
        .find(({ isEmpty }) => !isEmpty)
        ?.at(0);
      return value === undefined
        ? undefined
        : { ...near, attributes: { ...near.attributes, ...write(value) } };
    },
    describe: ({ question, holds }) =>
      question.has(ABSENT)
        ? `${name} is ${holds ? 'not ' : ''}sent`
        : describeMatch(name, holds, question, format),
  };
}

function optionalInteger(name: string, key: 'med' | 'localPreference'): Theory<Ranges> {
  return theoryOf({
    name,
    choices: [Ranges.between(ABSENT, LARGEST_INTEGER)],
    read: (attributes) => BigInt(attributes[key] ?? ABSENT),
    write: (value) => ({ [key]: value === ABSENT ? undefined : Number(value) }),
  });
}

function nextHop(ordinary: Ranges, possible: Ranges): Theory<Ranges> {
  return theoryOf({
    name: 'bgp_next_hop',
    choices: [ordinary, possible],
    read: (attributes) => (attributes.nextHop ? numberOfAddress(attributes.nextHop) : ABSENT),
    write: (value) => ({ nextHop: addressOfNumber(value) }),
    format: (value) => formatAddress(addressOfNumber(value)),
  });
}

export const MED = optionalInteger('bgp_med', 'med');

export const LOCAL_PREFERENCE = optionalInteger('bgp_local_pref', 'localPreference');

export const ORIGIN = theoryOf({
  name: 'bgp_origin',
  choices: [Ranges.between(0n, 2n)],
  read: ({ origin }) => BigInt(ORIGINS.indexOf(origin)),
  write: (value) => ({ origin: ORIGINS[Number(value)] }),
  format: (value) => `ORIGIN_${ORIGINS[Number(value)]?.toUpperCase() ?? value}`,
});

const GLOBAL_IPV6 = Ranges.between((0x2n << 124n) + 1n, (0x4n << 124n) - 1n);

export const NEXT_HOP: Readonly<Record<Family, Theory<Ranges>>> = {
  ipv4: nextHop(Ranges.between(0x0100_0001n, 0x7eff_ffffn).shift(IPV4_BASE), IPV4_ADDRESSES),
  ipv6: nextHop(GLOBAL_IPV6, Ranges.between(0n, (1n << 128n) - 1n).minus(IPV4_ADDRESSES)),
};
