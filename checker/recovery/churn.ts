/** Progress after healing: a cluster that serves its clients must also go quiet. */
import type { Churn, ChurnKind } from '../../model/records/observations.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { seconds } from '../../model/words.ts';
import { MOST_EXAMPLES, type Check, type Violation } from '../oracle.ts';

const NAMES: Readonly<Record<ChurnKind, string>> = {
  elections: 'elections',
  rejections: 'rejected appends',
  snapshots: 'snapshot transfers',
};

/** Records of one kind of churn in one group, with no quiet period between them. */
interface Burst {
  readonly kind: ChurnKind;
  readonly sinceMs: number;
  lastMs: number;
  signs: number;
  readonly latest: TraceRecord[];
}

/** Follows the signs of churn in a trace. */
export class ChurnWatch {
  readonly #bursts = new Map<string, Burst>();

  /** `calmMs` says how long each kind must stay away to be over. */
  constructor(
    private readonly churnIn: (record: TraceRecord) => ChurnKind | undefined,
    private readonly calmMs: Readonly<Record<ChurnKind, number>>,
  ) {}

  add(record: TraceRecord): void {
    const kind = this.churnIn(record);
    if (!kind) return;
    const key = `${kind} ${'group' in record ? record.group : ''}`;
    let burst = this.#bursts.get(key);
    if (!burst || this.#isOver(burst, record.ms)) {
      this.#bursts.set(key, (burst = { kind, sinceMs: record.ms, lastMs: record.ms, signs: 0, latest: [] }));
    }
    burst.lastMs = record.ms;
    burst.signs++;
    if (burst.latest.push(record) > MOST_EXAMPLES) burst.latest.shift();
  }

  /** What is still going on at this time on the trace's clock. */
  ongoing(nowMs: number): Churn[] {
    return [...this.#bursts.values()]
      .filter((burst) => !this.#isOver(burst, nowMs))
      .map(({ kind, sinceMs, signs, latest }) => ({
        kind,
        lastedMs: Math.round(nowMs - sinceMs),
        signs,
        latest: [...latest],
      }));
  }

  #isOver({ kind, lastMs }: Burst, nowMs: number): boolean {
    return nowMs - lastMs > this.calmMs[kind];
  }
}

/** One finding for each kind, however many groups it struck. */
export const checkQuiet: Check = ({ recovery }) => {
  const byKind = new Map(recovery?.churn?.map((churn) => [churn.kind, churn]));
  return [...byKind.values()].map(({ kind, lastedMs, signs, latest }): Violation => ({
    oracle: 'cluster-status',
    check: `endless-${kind}`,
    summary: `the cluster served clients after healing, but ${NAMES[kind]} went on for ${seconds(lastedMs, 0)}`,
    evidence: { signs, latest },
  }));
};
