import type { FindingGroups } from './finding-groups.ts';
import { Refiner, REPLAYS_FOR_A_RATE, type Refinement } from './refining.ts';
import type { RunFolder } from '../store/run-folder.ts';
import type { Runner } from '../fuzz/runner.ts';

export interface GroupRefinement extends Pick<Refinement, 'budgetMs' | 'onTrial'> {
  /** New findings that appear during shrinking get this round number. */
  readonly lastRound: number;
  readonly onChange: () => void;
}

/** Shrinks and replays each finding of a campaign that has no rate yet. Each gets an equal share of the time left. */
export async function refineGroups(
  runner: Runner,
  folder: RunFolder,
  groups: FindingGroups,
  { budgetMs, lastRound, onTrial, onChange }: GroupRefinement,
): Promise<void> {
  const deadline = performance.now() + budgetMs;
  const waiting = groups.all.filter(
    ({ reproducer }) => (reproducer.replayed?.judged ?? 0) < REPLAYS_FOR_A_RATE,
  );
  const { concurrency } = runner;
  const work = async (): Promise<void> => {
    for (let group = waiting.shift(); group; group = waiting.shift()) {
      await new Refiner(runner, folder, {
        reproducer: group.reproducer,
        replays: REPLAYS_FOR_A_RATE,
        budgetMs: (deadline - performance.now()) / Math.ceil((waiting.length + 1) / concurrency),
        keepAs: group.name,
        onTrial,
        onOther: (reproducer) =>
          groups.isNew(reproducer) ? groups.add(lastRound, reproducer)?.name : undefined,
        onReproducer: (reproducer) => {
          groups.save(group, reproducer);
          onChange();
        },
      }).run();
    }
  };
  if (budgetMs > 0) await Promise.all(Array.from({ length: concurrency }, work));
}
