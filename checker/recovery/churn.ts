/** Progress after healing: a cluster that serves its clients must also go quiet. */
import type { Unrest, UnrestKind } from '../../model/records/observations.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { MOST_EXAMPLES } from '../oracle.ts';
import type { Check, Violation } from '../oracle.ts';

const NAMES: Readonly<Record<UnrestKind, string>> = {
  elections: 'elections',
  rejections: 'rejected appends',
  snapshots: 'snapshot transfers',
};

/** Signs of one kind in one group, with no calm between them. */
interface Spell {
  readonly kind: UnrestKind;
  readonly sinceMs: number;
  lastMs: number;
  signs: number;
  readonly latest: TraceRecord[];
}

/** Follows the signs of unrest in a trace. Idle appends, heartbeats and housekeeping are none. */
export class UnrestWatch {
  readonly #spells = new Map<string, Spell>();

  /** `calmMs` says how long each kind must stay away to be over. */
  constructor(private readonly calmMs: Readonly<Record<UnrestKind, number>>) {}

  add(record: TraceRecord): void {
    const kind = unrestIn(record);
    if (!kind) return;
    const key = `${kind} ${'group' in record ? record.group : ''}`;
    let spell = this.#spells.get(key);
    if (!spell || this.#isOver(spell, record.ms)) {
      this.#spells.set(key, (spell = { kind, sinceMs: record.ms, lastMs: record.ms, signs: 0, latest: [] }));
    }
    spell.lastMs = record.ms;
    spell.signs++;
    if (spell.latest.push(record) > MOST_EXAMPLES) spell.latest.shift();
  }

  /** What is still going on at this time on the trace's clock. */
  ongoing(nowMs: number): Unrest[] {
    return [...this.#spells.values()]
      .filter((spell) => !this.#isOver(spell, nowMs))
      .map(({ kind, sinceMs, signs, latest }) => ({
        kind,
        lastedMs: Math.round(nowMs - sinceMs),
        signs,
        latest: [...latest],
      }));
  }

  #isOver({ kind, lastMs }: Spell, nowMs: number): boolean {
    return nowMs - lastMs > this.calmMs[kind];
  }
}

function unrestIn(record: TraceRecord): UnrestKind | undefined {
  if (record.kind === 'state') {
    return record.source === 'wire' && record.point === 'rejection' ? 'rejections' : undefined;
  }
  if (record.kind !== 'message') return undefined;
  if (record.message === 'vote' || record.message === 'pre-vote') return 'elections';
  return record.message === 'snapshot' ? 'snapshots' : undefined;
}

/** One finding for each kind, however many groups it struck. */
export const checkQuiet: Check = ({ aftermath }) => {
  const byKind = new Map(aftermath?.unrest?.map((unrest) => [unrest.kind, unrest]));
  return [...byKind.values()].map(({ kind, lastedMs, signs, latest }): Violation => ({
    oracle: 'cluster-status',
    check: `endless-${kind}`,
    summary: `the cluster served clients after healing, but ${NAMES[kind]} went on for ${Math.round(lastedMs / 1000)} s`,
    evidence: { signs, latest },
  }));
};
