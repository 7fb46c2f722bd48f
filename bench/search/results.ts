/** Turns the campaigns into the benchmark's tables. */
import { groups, rollups, sum } from 'd3-array';
import { median } from '../support/figures.ts';
import type { Search } from './campaign.ts';
import type { Replayed, Shrunk } from './finding.ts';

export interface Row {
  readonly subject: string;
  readonly strategy: string;
  readonly searched: Search;
  readonly shrunk?: Shrunk;
  readonly replayed?: Replayed;
}

function table(rows: readonly (readonly (string | number)[])[]): string {
  const [head = [], ...body] = rows;
  return [head, head.map(() => '---'), ...body].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

export function describe(rows: readonly Row[], limitSeconds: number): string {
  return [describeFinds(rows), describeTotals(rows, limitSeconds), describeOthers(rows)].join('\n\n');
}

function describeFinds(rows: readonly Row[]): string {
  const body = groups(rows, ({ subject, strategy }) => `${subject} | ${strategy}`).map(([name, seeds]) => [
    name,
    seeds.map(({ searched }) => searched.hit?.seconds ?? '-').join(', '),
    [...new Set(seeds.flatMap(({ searched }) => searched.hit?.signature.slice(0, 70) ?? []))].join('; '),
    seeds.flatMap(({ shrunk }) => shrunk?.steps ?? []).join(', '),
    seeds.flatMap(({ replayed }) => (replayed ? describeRate(replayed) : [])).join(', '),
  ]);
  return table([['Subject', 'Strategy', 'Seconds, by seed', 'Shown as', 'Steps', 'Of 10 replays'], ...body]);
}

function describeRate({ reproduced, control }: Replayed): string {
  return `${reproduced}${control ? ', and WITHOUT THE MISTAKE TOO' : ''}`;
}

/** A miss counts as the whole budget, which flatters it. */
function describeTotals(rows: readonly Row[], limitSeconds: number): string {
  const body = groups(rows, ({ strategy }) => strategy).map(([strategy, own]) => {
    const subjects = groups(own, ({ subject }) => subject);
    const found = subjects.filter(
      ([, seeds]) => 2 * seeds.filter(({ searched }) => searched.hit).length > seeds.length,
    );
    const steps = own.flatMap(({ shrunk }) => shrunk?.steps ?? []);
    const rates = own.flatMap(({ replayed }) => replayed ?? []);
    return [
      strategy,
      `${found.length} of ${subjects.length}`,
      sum(own, ({ searched }) => searched.hit?.seconds ?? limitSeconds),
      `${sum(own, ({ searched }) => searched.unknown)} of ${sum(own, ({ searched }) => searched.rounds)}`,
      steps.length > 0 ? median(steps) : '',
      `${rates.filter(({ reproduced }) => reproduced >= 8).length} of ${rates.length}`,
    ];
  });
  const head = [
    'Strategy',
    'Found by most seeds',
    'Seconds in all',
    'Unknown rounds',
    'Median steps',
    'Replay 8 times',
  ];
  return table([head, ...body]);
}

/** Each of these is another defect, another face of the same one, or a false alarm, and wants looking into. */
function describeOthers(rows: readonly Row[]): string {
  const others = rows.flatMap(({ subject, searched }) =>
    searched.others.map((signature) => `${subject}: ${signature}`),
  );
  const counts = rollups(others, ({ length }) => length, String);
  return table([['Other findings', 'Rounds'], ...counts]);
}
