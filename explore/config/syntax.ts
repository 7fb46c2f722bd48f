/** A configuration as the parser leaves it. Names are resolved, and only literals are evaluated. */
import type { Prefix } from '../../model/bgp.ts';
import type { Value } from '../filter/values/values.ts';
import type { Place, Token } from './tokens.ts';

/** A local variable, an argument or an attribute of the route. Two are the same only if they are one object. */
export interface Variable {
  readonly name: string;
  /** As declared, such as `int` or `prefix set`. */
  readonly type: string;
}

/** A filter or a function. The body is filled in last, so that a function can call itself. */
export interface Routine {
  readonly place: Place;
  readonly parameters: Variable[];
  readonly locals: Variable[];
  readonly body: Statement[];
}

export interface Interval {
  readonly from: Expression;
  readonly to: Expression;
}

/** `rt`, `ro` and `unknown N` are numbers. */
export type ExtendedKind = bigint | 'generic';

export type SetItem =
  | ({ readonly kind: 'span' } & Interval)
  | { readonly kind: 'tuple'; readonly extended?: ExtendedKind; readonly parts: readonly (Interval | '*')[] };

export type MaskPart = '*' | '?' | '+' | Expression;

export type Expression = { readonly place: Place } & (
  | { readonly kind: 'literal'; readonly value: Value }
  | { readonly kind: 'empty'; readonly type: string }
  | { readonly kind: 'set'; readonly items: readonly SetItem[] }
  | { readonly kind: 'mask'; readonly parts: readonly MaskPart[] }
  | { readonly kind: 'constant'; readonly definition: Expression }
  | { readonly kind: 'variable'; readonly variable: Variable }
  | { readonly kind: '&&' | '||'; readonly left: Expression; readonly right: Expression }
  | { readonly kind: 'operation'; readonly operator: string; readonly operands: readonly Expression[] }
  | { readonly kind: 'extended'; readonly extended: ExtendedKind; readonly operands: readonly Expression[] }
  | { readonly kind: 'roa-check'; readonly table: string; readonly operands: readonly Expression[] }
  | { readonly kind: 'call'; readonly routine: Routine; readonly operands: readonly Expression[] }
  | { readonly kind: 'unsupported'; readonly what: string }
);

export interface Arm {
  readonly items: readonly SetItem[] | 'else';
  readonly body: readonly Statement[];
}

export type Statement = { readonly place: Place } & (
  | { readonly kind: 'block'; readonly body: readonly Statement[] }
  | { readonly kind: 'if'; readonly condition: Expression; readonly yes: Statement; readonly no?: Statement }
  | { readonly kind: 'case'; readonly subject: Expression; readonly arms: readonly Arm[] }
  | { readonly kind: 'assign'; readonly variable: Variable; readonly value: Expression }
  | { readonly kind: 'unset'; readonly variable: Variable }
  | { readonly kind: 'return'; readonly value: Expression }
  | { readonly kind: 'evaluate' | 'accept' | 'reject'; readonly operands: readonly Expression[] }
  | { readonly kind: 'unsupported'; readonly what: string }
);

/** What follows `import` or `export`. */
export interface Policy {
  readonly place: Place;
  readonly filter: Routine | 'all' | 'none';
}

/** The options of a protocol or a channel, with those of its template. */
export interface ProtocolOptions {
  readonly place: Place;
  /** By their leading words, such as `enforce first as`. One without a value is `true`. */
  readonly settings: Map<string, Expression>;
  table?: string;
  peerTable?: string;
  /** Where next hops are looked up. */
  interiorTable?: string;
  import?: Policy;
  export?: Policy;
}

/** A route origin authorisation. */
export interface Roa {
  readonly prefix: Prefix;
  readonly longest: number;
  readonly as: number;
}

/** The tokens from `start` up to `end`, and the words that they start with. */
export interface TokenRange {
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

export interface BirdProtocol extends ProtocolOptions, Omit<TokenRange, 'key'> {
  readonly name: string;
  /** Such as `bgp` or `pipe`. */
  readonly type: string;
  readonly isTemplate: boolean;
  readonly parent?: BirdProtocol;
  /** By family, such as `ipv4` or `vpn6 mpls`. */
  readonly channels: Map<string, ProtocolOptions>;
  /** Those of a static protocol. One that we cannot read is `undefined`. */
  readonly roas: (Roa | undefined)[];
  /** Where its own options are, with those of its channels. */
  readonly optionRanges: TokenRange[];
}

export interface BirdConfiguration {
  readonly tokens: readonly Token[];
  readonly protocols: readonly BirdProtocol[];
  /** Those declared with `attribute`. */
  readonly customAttributes: readonly Variable[];
  /** The table of a channel that names none, by the kind of network. */
  readonly defaultTables: ReadonlyMap<string, string>;
  /** Top-level statements that we do not read, such as `log`. */
  readonly others: readonly TokenRange[];
}
