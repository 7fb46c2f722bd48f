/** Turns the campaigns' journals into the benchmark's tables. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sort, sum } from 'd3-array';
import type { RoundLine } from '../../model/records/campaign.ts';
import { signatureOf } from '../../model/records/finding.ts';
import { median } from '../support/figures.ts';
import { firstHit, SUBJECTS } from './subjects.ts';

export const ENDED_FILE = 'ended';

const COVERAGE_AFTER = [10, 20, 40, 80];

/** One strategy's campaigns on one subject: a journal for each seed. */
export interface Cell {
  readonly subject: string;
  readonly strategy: string;
  readonly journals: readonly (readonly RoundLine[])[];
}

export function hasEnded(out: string): boolean {
  return existsSync(join(out, ENDED_FILE));
}

export function journalOf(out: string): RoundLine[] {
  const lines = readFileSync(join(out, 'rounds.jsonl'), 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line) as RoundLine);
}

function table(rows: readonly (readonly (string | number)[])[]): string {
  const [head = [], ...body] = rows;
  return [head, head.map(() => '---'), ...body].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

/** A miss counts as all the rounds that its campaign ran, which flatters it, and ranks behind every hit. */
export function describeFinds(cells: readonly Cell[], budgetMs: number): string {
  const rows: (string | number)[][] = [];
  const totals = new Map<string, number>();
  for (const { subject, strategy, journals } of cells) {
    for (const [defect, shows] of Object.entries(SUBJECTS[subject]?.defects ?? {})) {
      const tries = journals.map((lines) => {
        const hit = firstHit(lines, shows);
        const isHit = hit !== undefined && hit.elapsedMs <= budgetMs;
        return { isHit, rounds: hit?.round ?? lines.length, ms: isHit ? hit.elapsedMs : budgetMs };
      });
      // The middle campaign, and not a median of numbers, since a miss ranks after every hit.
      const [byRounds, byTime] = (['rounds', 'ms'] as const).map((unit) =>
        sort(tries, (each) => (each.isHit ? 0 : 1e9) + each[unit]).at(tries.length >> 1),
      );
      if (!byRounds || !byTime) continue;
      const over = byRounds.isHit ? '' : '> ';
      const hits = `${tries.filter(({ isHit }) => isHit).length} of ${tries.length}`;
      const each = tries.map(({ isHit, rounds }) => (isHit ? rounds : '-')).join(', ');
      rows.push([
        defect,
        strategy,
        hits,
        over + byRounds.rounds,
        `${over}${Math.round(byTime.ms / 1000)} s`,
        each,
      ]);
      totals.set(strategy, (totals.get(strategy) ?? 0) + byRounds.rounds);
    }
  }
  rows.sort(([one], [other]) => String(one).localeCompare(String(other)));
  const conanRounds = totals.get('conan');
  const overall = [...totals].map(([strategy, rounds]) => [
    strategy,
    rounds,
    conanRounds === undefined ? '' : (rounds / conanRounds).toFixed(2),
  ]);
  return [
    table([['Defect', 'Strategy', 'Found', 'Median rounds', 'Median time', 'Rounds by seed'], ...rows]),
    table([['Strategy', 'Sum of median rounds', "Over conan's"], ...overall]),
  ].join('\n\n');
}

/** Medians over the campaigns that ran that many rounds. */
export function describeCoverage(cells: readonly Cell[]): string {
  const rows = cells.map(({ subject, strategy, journals }) => {
    const reached = COVERAGE_AFTER.map((rounds) => {
      const starts = journals.filter(({ length }) => length >= rounds).map((lines) => lines.slice(0, rounds));
      const points = starts.map(
        (lines) => new Set(lines.flatMap((line) => Object.keys(line.stateChanges))).size,
      );
      const states = starts.map((lines) => sum(lines.map(({ newStates = [] }) => newStates.length)));
      return starts.length > 0 ? `${median(points)} / ${median(states)}` : '';
    });
    const hours = sum(journals.map((lines) => lines.at(-1)?.elapsedMs ?? 0)) / 3_600_000;
    return [subject, strategy, ...reached, Math.round(journals.flat().length / hours)];
  });
  const after = COVERAGE_AFTER.map((rounds) => `Points / states after ${rounds} rounds`);
  return table([['Cluster', 'Strategy', ...after, 'Rounds an hour'], ...rows]);
}

/** Each of these is a new defect, another face of a known one, or a false alarm, and wants looking into. */
export function describeOthers(cells: readonly Cell[]): string {
  const counts = new Map<string, number>();
  for (const { subject, journals } of cells) {
    const known = Object.values(SUBJECTS[subject]?.defects ?? {});
    for (const line of journals.flat()) {
      const [first] = line.findings;
      if (!first || known.some((shows) => firstHit([line], shows))) continue;
      const name = `${subject}: ${signatureOf(first)} (${first.model})`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
  }
  return table([['Other findings', 'Rounds'], ...counts]);
}
