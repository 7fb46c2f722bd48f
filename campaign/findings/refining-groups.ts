import type { FindingGroup, FindingGroups } from './finding-groups.ts';
import type { KnownFindings } from './known.ts';
import { Refiner, REPLAYS_FOR_A_RATE, type Refinement } from './refining.ts';
import type { RunFolder } from '../store/run-folder.ts';
import type { Runner } from '../fuzz/runner.ts';

/** One finding seldom keeps more clusters busy than this. */
const CLUSTERS_A_FINDING = 4;

export interface GroupRefinement extends Pick<Refinement, 'budgetMs' | 'onTrial'> {
  /** New findings that appear during shrinking get this round number. */
  readonly lastRound: number;
  readonly known: KnownFindings;
  readonly onChange: () => void;
}

/** Shrinks and replays each finding of a campaign that has no rate yet. Each gets an equal share of the time left. */
export async function refineGroups(
  runner: Runner,
  folder: RunFolder,
  groups: FindingGroups,
  { budgetMs, lastRound, known, onTrial, onChange }: GroupRefinement,
): Promise<void> {
  const deadline = performance.now() + budgetMs;
  const begun = new Set<FindingGroup>();
  const waiting = (): FindingGroup[] =>
    groups.all.filter(
      (group) => !begun.has(group) && (group.reproducer.replayed?.judged ?? 0) < REPLAYS_FOR_A_RATE,
    );
  const lanes = Math.ceil(runner.concurrency / CLUSTERS_A_FINDING);
  let busy = 0;
  const work = async (): Promise<void> => {
    for (let [group] = waiting(); group && performance.now() < deadline; [group] = waiting()) {
      const shareMs = (deadline - performance.now()) / Math.ceil(waiting().length / lanes);
      begun.add(group);
      busy++;
      await new Refiner(runner, folder, {
        reproducer: group.reproducer,
        replays: REPLAYS_FOR_A_RATE,
        budgetMs: shareMs,
        width: () => Math.ceil(runner.concurrency / busy),
        keepAs: group.name,
        onTrial,
        isForeign: (finding) => known.lists(finding) || groups.isApart(finding, group),
        onOther(reproducer) {
          const other = { ...reproducer, seen: known.unexplainedIn(reproducer) };
          return groups.isNew(other) ? groups.add(lastRound, other)?.name : undefined;
        },
        onReproducer(reproducer) {
          groups.save(group, reproducer);
          onChange();
        },
      }).run();
      busy--;
      groups.split(group);
    }
  };
  await Promise.all(Array.from({ length: lanes }, work));
}
