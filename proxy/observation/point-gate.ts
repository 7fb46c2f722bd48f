import { asClientPoint, isInheritedKey, isPointName, NAME_RULE } from '../../model/settings/points.ts';

/** Each limit is for one member. */
export const MOST_UNDECLARED_NAMES = 256;
export const MOST_OF_A_POINT_A_SECOND = 50;
export const MOST_IN_ALL_A_SECOND = 500;

export interface PointNames {
  /** The points of other sources. Oracles and steps trust these, so no client may speak for one. */
  readonly taken: readonly string[];
  /** The clients' points in `x-conan`, which no flood of other names crowds out. */
  readonly declared: readonly string[];
}

export interface Refusal {
  readonly cause: 'bad-name' | 'too-many-names' | 'too-often';
  readonly rule: string;
}

/** Decides which of one member's reports count. They are untrusted text, in any amount. */
export class PointGate {
  readonly #taken: ReadonlySet<string>;
  readonly #declared: ReadonlySet<string>;
  readonly #undeclared = new Set<string>();
  #second = { beganMs: -Infinity, total: 0, counts: new Map<string, number>() };

  constructor({ taken, declared }: PointNames) {
    this.#taken = new Set(taken);
    this.#declared = new Set(declared);
  }

  /** Returns the point under which a report counts. */
  admit(reported: string, nowMs: number): string | Refusal {
    const name = reported.trim();
    if (!isPointName(name)) return { cause: 'bad-name', rule: NAME_RULE };
    const point = this.#taken.has(name) || isInheritedKey(name) ? asClientPoint(name) : name;
    return this.#limitNames(point) ?? this.#limitRate(point, nowMs) ?? point;
  }

  #limitNames(point: string): Refusal | undefined {
    if (this.#declared.has(point) || this.#undeclared.has(point)) return undefined;
    if (this.#undeclared.size === MOST_UNDECLARED_NAMES) {
      const rule = `a member may use ${MOST_UNDECLARED_NAMES} names that x-conan does not declare`;
      return { cause: 'too-many-names', rule };
    }
    this.#undeclared.add(point);
    return undefined;
  }

  #limitRate(point: string, nowMs: number): Refusal | undefined {
    if (nowMs - this.#second.beganMs >= 1000) this.#second = { beganMs: nowMs, total: 0, counts: new Map() };
    const count = this.#second.counts.get(point) ?? 0;
    if (count === MOST_OF_A_POINT_A_SECOND) {
      return {
        cause: 'too-often',
        rule: `"${point}" counts ${MOST_OF_A_POINT_A_SECOND} times a second at most`,
      };
    }
    // A point's first report in a second always counts, so that busy points cannot hide a rare one.
    if (count > 0 && this.#second.total >= MOST_IN_ALL_A_SECOND) {
      return { cause: 'too-often', rule: `${MOST_IN_ALL_A_SECOND} reports a second count at most` };
    }
    this.#second.counts.set(point, count + 1);
    this.#second.total++;
    return undefined;
  }
}
