import { hasCauseOf } from '../../fuzzer/cause.ts';
import { isAmong, NEVER_REPLAYED, signatureOf, withoutEvidence } from '../../model/records/finding.ts';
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
  /** All that its rounds showed, by signature. A simpler reproducer may show less than an earlier one did. */
  readonly also: Map<string, BriefFinding>;
  reproducer: Reproducer;
  file: string;
}

interface Hit {
  readonly round: number;
  readonly reproducer: Reproducer;
}

/** Sorts a campaign's failed rounds by signature and, once that is known, by cause. It keeps one finding file for each. */
export class FindingGroups {
  readonly all: FindingGroup[];
  readonly #everSeen = new Set<string>();
  /** The hits that were counted for a group before its cause was known. */
  readonly #presumed = new Map<FindingGroup, Hit[]>();

  constructor(
    private readonly folder: RunFolder,
    private readonly origin: RunSettings,
    earlier: readonly FindingGroup[] = [],
  ) {
    this.all = [...earlier];
    for (const group of earlier) {
      for (const signature of group.also.keys()) this.#everSeen.add(signature);
      this.#note(group, group.reproducer);
    }
  }

  isNew({ seen }: Reproducer): boolean {
    return seen.some((finding) => !this.#everSeen.has(signatureOf(finding)));
  }

  /** Whether it is the finding of a group other than this one. */
  isApart(finding: BriefFinding, from?: FindingGroup): boolean {
    return this.all.some((group) => group !== from && isAmong(finding, group.reproducer.seen.slice(0, 1)));
  }

  /** A defect often breaks several rules, so a round counts once: for what is new in it, or else for its first finding. */
  add(round: number, hit: Reproducer): FindingGroup | undefined {
    const { seen } = hit;
    const finding = seen.find((each) => !this.#everSeen.has(signatureOf(each))) ?? seen[0];
    if (!finding) return undefined;

    const reproducer = { ...hit, seen: [finding, ...seen.filter((other) => other !== finding)] };
    const group = this.all.find((each) => this.#explains(each, reproducer)) ?? this.#open(round, reproducer);
    this.#note(group, reproducer);
    group.hits++;
    if (hasComeBack(group)) return group;
    this.#presumed.set(group, [...(this.#presumed.get(group) ?? []), { round, reproducer }]);
    if (group.hits === 1 || isSimpler(reproducer, group.reproducer)) this.save(group, reproducer);
    return group;
  }

  save(group: FindingGroup, reproducer: Reproducer): void {
    this.#note(group, reproducer);
    const seen = reproducer.seen.filter((finding, place) => place === 0 || !this.isApart(finding, group));
    group.reproducer = { ...reproducer, seen };
    const saved = { ...group.reproducer, replayed: reproducer.replayed ?? NEVER_REPLAYED };
    group.file = saveFinding(this.folder, group.name, this.origin, saved);
  }

  /** After a group was shrunk: the hits that lack its cause may be of another defect, and become a finding of their own. */
  split(group: FindingGroup): void {
    const hits = this.#presumed.get(group) ?? [];
    const others = hits.filter(({ reproducer }) => !this.#explains(group, reproducer));
    if (others.length === hits.length) return;
    this.#presumed.delete(group);
    group.hits -= others.length;
    for (const { round, reproducer } of others) this.add(round, reproducer);
  }

  summarise(): CampaignFinding[] {
    return this.all.flatMap(({ round, hits, file, also, reproducer: { spec, seen, replayed } }) => {
      const others = [...also.values()].filter((finding) => !isAmong(finding, seen.slice(0, 1)));
      const details = { round, hits, file, also: others, steps: spec.sequence.length };
      const rate = replayed?.judged ? replayed : undefined;
      return seen[0] ? { ...withoutEvidence(seen[0]), ...details, replayed: rate } : [];
    });
  }

  /** Until a finding has come back, what came with it may be of another defect. */
  #explains(group: FindingGroup, { spec, seen: [finding] }: Reproducer): boolean {
    const { seen, spec: own } = group.reproducer;
    if (!finding) return false;
    if (!hasComeBack(group)) return isAmong(finding, seen.slice(0, 1));
    return isAmong(finding, seen) && hasCauseOf(own.sequence, spec.sequence, this.origin.descriptors);
  }

  #open(round: number, reproducer: Reproducer): FindingGroup {
    const usual = findingName(roundName(round), reproducer.seen);
    // What turns up during shrinking has no round number of its own.
    const name = this.all.some((group) => group.name === usual) ? `${usual}-${this.all.length}` : usual;
    const group = { name, round, hits: 0, also: new Map(), reproducer, file: '' };
    this.all.push(group);
    return group;
  }

  #note(group: FindingGroup, { seen }: Reproducer): void {
    for (const finding of seen) {
      this.#everSeen.add(signatureOf(finding));
      group.also.set(signatureOf(finding), withoutEvidence(finding));
    }
  }
}

function hasComeBack({ reproducer }: FindingGroup): boolean {
  return Boolean(reproducer.replayed?.reproduced);
}

/** A weaker model matters more to a maintainer than fewer steps. */
function isSimpler(reproducer: Reproducer, than: Reproducer): boolean {
  const [model = 'network', other = 'network'] = [reproducer, than].map(({ seen }) => seen[0]?.model);
  if (model !== other) return isStronger(other, model);
  return reproducer.spec.sequence.length < than.spec.sequence.length;
}
