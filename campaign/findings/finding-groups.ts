import { signatureOf, withoutEvidence } from '../../model/records/finding.ts';
import type { BriefFinding, ReplayRate } from '../../model/records/finding.ts';
import { isStronger } from '../../model/sequence/sequence.ts';
import { findingName, saveFinding, type RunSettings, type Reproducer } from './finding-file.ts';
import { roundName, type RunFolder } from '../store/run-folder.ts';

/** One finding of a campaign, however many rounds hit it. */
export interface CampaignFinding extends BriefFinding {
  /** The first round that hit it. */
  readonly round: number;
  readonly hits: number;
  readonly file: string;
  /** What else its rounds showed. */
  readonly also: readonly BriefFinding[];
  /** How many steps the file has. */
  readonly steps: number;
  /** Absent until it has been replayed. */
  readonly replayed?: ReplayRate;
}

export interface FindingGroup {
  readonly name: string;
  readonly round: number;
  hits: number;
  /** By signature. A simpler reproducer may show less than an earlier one did. */
  readonly also: Map<string, BriefFinding>;
  reproducer: Reproducer;
  file: string;
}

/** Sorts a campaign's failed rounds by signature, and keeps one finding file for each. */
export class FindingGroups {
  readonly #groups = new Map<string, FindingGroup>();
  readonly #everSeen = new Set<string>();

  constructor(
    private readonly folder: RunFolder,
    private readonly origin: RunSettings,
    earlier: readonly FindingGroup[] = [],
  ) {
    for (const group of earlier) {
      for (const finding of group.reproducer.seen.slice(0, 1)) this.#groups.set(signatureOf(finding), group);
      for (const signature of group.also.keys()) this.#everSeen.add(signature);
      this.#note(group, group.reproducer);
    }
  }

  get all(): FindingGroup[] {
    return [...this.#groups.values()];
  }

  isNew({ seen }: Reproducer): boolean {
    return seen.some((finding) => !this.#everSeen.has(signatureOf(finding)));
  }

  /** A defect often breaks several rules, so a round counts once: for what is new in it, or else for its first finding. */
  add(round: number, { spec, seen }: Reproducer): FindingGroup | undefined {
    const finding = seen.find((each) => !this.#everSeen.has(signatureOf(each))) ?? seen[0];
    if (!finding) return undefined;

    const reproducer = { spec, seen: [finding, ...seen.filter((other) => other !== finding)] };
    const group = this.#groups.get(signatureOf(finding)) ?? this.#open(round, reproducer);
    this.#groups.set(signatureOf(finding), group);
    this.#note(group, reproducer);
    if (++group.hits === 1 || isSimpler(reproducer, group.reproducer)) this.save(group, reproducer);
    return group;
  }

  save(group: FindingGroup, reproducer: Reproducer): void {
    this.#note(group, reproducer);
    group.reproducer = reproducer;
    group.file = saveFinding(this.folder, group.name, this.origin, reproducer);
  }

  summarise(): CampaignFinding[] {
    return this.all.flatMap(({ round, hits, file, also, reproducer: { spec, seen, replayed } }) => {
      const details = { round, hits, file, also: [...also.values()], steps: spec.sequence.length, replayed };
      return seen[0] ? { ...withoutEvidence(seen[0]), ...details } : [];
    });
  }

  #open(round: number, reproducer: Reproducer): FindingGroup {
    const usual = findingName(roundName(round), reproducer.seen);
    // What turns up during shrinking has no round number of its own.
    const name = this.all.some((group) => group.name === usual) ? `${usual}-${this.#groups.size}` : usual;
    return { name, round, hits: 0, also: new Map(), reproducer, file: '' };
  }

  #note(group: FindingGroup, { seen }: Reproducer): void {
    for (const finding of seen) this.#everSeen.add(signatureOf(finding));
    for (const other of seen.slice(1)) group.also.set(signatureOf(other), withoutEvidence(other));
  }
}

/** A weaker model matters more to a maintainer than fewer steps. */
function isSimpler(reproducer: Reproducer, than: Reproducer): boolean {
  const [model = 'network', other = 'network'] = [reproducer, than].map(({ seen }) => seen[0]?.model);
  if (model !== other) return isStronger(other, model);
  return reproducer.spec.sequence.length < than.spec.sequence.length;
}
