/** BIRD's notation for a range of prefixes: `10.0.0.0/8{16,24}`. */
import { ADDRESS_BITS, formatPrefix, type Prefix } from '../../../model/bgp.ts';

/** The prefixes of these lengths that agree with `prefix` as far as both go. */
export interface Pattern {
  readonly prefix: Prefix;
  readonly shortest: number;
  readonly longest: number;
}

export function exactly(prefix: Prefix): Pattern {
  return { prefix, shortest: prefix.length, longest: prefix.length };
}

export function andLonger(prefix: Prefix): Pattern {
  return { prefix, shortest: prefix.length, longest: ADDRESS_BITS[prefix.family] };
}

export function andShorter(prefix: Prefix): Pattern {
  return { prefix, shortest: 0, longest: prefix.length };
}

export function formatPattern({ prefix, shortest, longest }: Pattern): string {
  const text = formatPrefix(prefix);
  if (shortest === prefix.length && longest === shortest) return text;
  if (shortest === prefix.length && longest === ADDRESS_BITS[prefix.family]) return `${text}+`;
  return `${text}{${shortest},${longest}}`;
}
