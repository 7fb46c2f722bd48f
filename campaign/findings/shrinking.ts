import { rmSync } from 'node:fs';
import { sumOfBases, whyTooFewJudged, type Basis } from '../../model/records/basis.ts';
import { messageOf } from '../../model/errors.ts';
import { withoutEvidence } from '../../model/records/finding.ts';
import type { BriefFinding, ReplayRate, Verdict } from '../../model/records/finding.ts';
import { verdictOf } from '../round/conclusion.ts';
import { findingName, saveFinding, type RunSettings } from './finding-file.ts';
import { FindingGroups, type CampaignFinding } from './finding-groups.ts';
import { INTERRUPTED } from '../round/run-record.ts';
import { Refiner, type Refinement, type TrialLine } from './refining.ts';
import type { RunFolder } from '../store/run-folder.ts';
import type { Runner } from '../fuzz/runner.ts';

export interface ShrinkJob extends Pick<Refinement, 'reproducer' | 'replays' | 'budgetMs' | 'onTrial'> {
  readonly origin: RunSettings;
}

export interface ShrinkSummary {
  /** `fail` if any round failed, in whatever way. */
  readonly verdict: Verdict;
  /** Why the verdict is unknown. */
  readonly reason?: string;
  readonly findings: readonly BriefFinding[];
  /** The findings of the rounds that failed in another way. */
  readonly others: readonly CampaignFinding[];
  readonly rounds: number;
  readonly basis: Basis;
  readonly stepsBefore: number;
  readonly stepsAfter: number;
  /** Whether every reduction was tried. */
  readonly isMinimal: boolean;
  readonly replayed?: ReplayRate;
  /** The smaller finding file. */
  readonly file?: string;
}

/** The `shrink` command: one finding is refined, in a run folder of its own. */
export async function runShrink(runner: Runner, job: ShrinkJob, folder: RunFolder): Promise<ShrinkSummary> {
  const trials: TrialLine[] = [];
  const others = new FindingGroups(folder, job.origin);
  let file: string | undefined;
  const hasShown = (): boolean => trials.some(({ shows }) => shows);
  const save: Refinement['onReproducer'] = (reproducer) => {
    if (!hasShown()) return;
    const earlier = file;
    file = saveFinding(folder, findingName('shrunk', reproducer.seen), job.origin, reproducer);
    // The name follows the symptom that shows most.
    if (earlier && earlier !== file) rmSync(earlier);
  };
  const refined = await new Refiner(runner, folder, {
    ...job,
    width: () => runner.concurrency,
    keepAs: 'shrunk',
    onReproducer: save,
    isForeign: (finding) => others.isApart(finding),
    onOther: (reproducer) => others.add(trials.length + 1, reproducer)?.name,
    onTrial(line) {
      trials.push(line);
      job.onTrial(line);
    },
  }).run();

  const failed = trials.filter(({ verdict }) => verdict === 'fail');
  const summary: ShrinkSummary = {
    ...verdictOf(failed, whyUntested(runner, trials)),
    basis: sumOfBases(trials.map(({ basis }) => basis)),
    findings: hasShown() ? refined.seen.map(withoutEvidence) : [],
    others: others.summarise(),
    rounds: trials.length,
    stepsBefore: job.reproducer.spec.sequence.length,
    stepsAfter: refined.spec.sequence.length,
    isMinimal: refined.outcome === 'minimal',
    replayed: refined.replayed,
    file,
  };
  folder.writeResult(summary);
  return summary;
}

/** Why the verdict is `unknown` although no round failed. Undefined if it is a pass. */
function whyUntested({ failure, isOver }: Runner, trials: readonly TrialLine[]): string | undefined {
  if (isOver) return failure.aborted ? messageOf(failure.reason) : INTERRUPTED;
  const doubts = trials.flatMap(({ reason, shortfall }) => reason ?? shortfall ?? []);
  return whyTooFewJudged(trials.length - doubts.length, trials.length, doubts.at(-1));
}
