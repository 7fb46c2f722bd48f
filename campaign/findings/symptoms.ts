/** One defect often breaks several rules, and not the same ones each time. This keeps those of a finding that is refined. */
import { sort } from 'd3-array';
import { draftOf, type Recipe } from '../../fuzzer/shrinking/draft.ts';
import { keyOf } from '../../fuzzer/shrinking/trials.ts';
import { getOrInsert } from '../../model/maps.ts';
import { isAmong, signatureOf, type BriefFinding } from '../../model/records/finding.ts';

export class Symptoms {
  readonly #listed: readonly BriefFinding[];
  /** By signature, in the order in which they were met. Undefined for one that has not come back. */
  readonly #all: Map<string, BriefFinding | undefined>;
  /** By recipe, what its hits showed. */
  readonly #hits = new Map<string, BriefFinding[]>();

  /** A finding `isForeign` if it is reported apart. It is no symptom, or shrinking would drift to the easier defect. */
  constructor(
    seen: readonly BriefFinding[],
    private readonly isForeign: (finding: BriefFinding) => boolean,
  ) {
    this.#listed = seen.filter((finding, place) => place === 0 || !isForeign(finding));
    this.#all = new Map(this.#listed.map((finding) => [signatureOf(finding), undefined]));
  }

  get isEmpty(): boolean {
    return this.#all.size === 0;
  }

  /** Says whether the round is a hit. If so, whatever else it showed is a symptom from now on. */
  note(recipe: Recipe, findings: readonly BriefFinding[]): boolean {
    const isSymptom = (finding: BriefFinding): boolean =>
      isAmong(finding, this.#listed) || this.#all.has(signatureOf(finding));
    if (!findings.some((finding) => this.isEmpty || isSymptom(finding))) return false;
    const own = findings.filter((finding) => isSymptom(finding) || !this.isForeign(finding));
    for (const finding of own) this.#all.set(signatureOf(finding), finding);
    getOrInsert(this.#hits, keyOf(draftOf(recipe)), () => []).push(...own);
    return true;
  }

  /** All that have come back, and first the one that this recipe has shown most. Nothing if it has shown none. */
  seenWith(recipe: Recipe): BriefFinding[] | undefined {
    const hits = this.#hits.get(keyOf(draftOf(recipe)));
    if (!hits) return undefined;
    const tallies = [...this.#all].map(([signature, last]) => {
      const alike = hits.filter((finding) => signatureOf(finding) === signature);
      return { finding: alike.at(-1) ?? last, count: alike.length };
    });
    return sort(tallies, ({ count }) => -count).flatMap(({ finding }) => finding ?? []);
  }
}
