/**
 * How soon each strategy finds each known defect, and what it covers on the way. It takes hours, so it keeps its
 * campaigns in --out and carries on from there. A strategy `motifs-no-IDEA` is the default without that idea.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { findProgram } from '../../runtime/host/programs.ts';
import { STRATEGIES } from '../../model/records/campaign.ts';
import { duration } from '../../model/parsing/schemas.ts';
import { describeCoverage, describeFinds, describeOthers, hasEnded, journalOf } from './results.ts';
import { SUBJECTS } from './subjects.ts';

const { values: flags } = parseArgs({
  options: {
    clusters: { type: 'string', default: Object.keys(SUBJECTS).join() },
    strategies: { type: 'string', default: STRATEGIES.join() },
    seeds: { type: 'string', default: '1,2,3,4,5' },
    budget: { type: 'string', default: '10m' },
    parallel: { type: 'string', default: '4' },
    fast: { type: 'boolean', default: false },
    out: { type: 'string', default: 'conan-runs/bench-search' },
  },
});
const budgetMs = duration.parse(flags.budget);
const seeds = flags.seeds.split(',').map(Number);

const subjects = flags.clusters.split(',').filter((name) => {
  const program = SUBJECTS[name]?.program;
  if (program === undefined) {
    throw new Error(`--clusters: expected some of ${Object.keys(SUBJECTS).join(', ')}`);
  }
  if (!findProgram(program)) console.log(`skipped ${name}: ${program} is not on PATH`);
  return findProgram(program);
});
const cells = subjects.flatMap((subject) =>
  flags.strategies.split(',').map((strategy) => ({ subject, strategy })),
);
const outOf = ({ subject, strategy }: (typeof cells)[number], seed: number): string =>
  join(flags.out, `${subject}${flags.fast ? '-fast' : ''}-${flags.budget}`, `${strategy}-${seed}`);

// Seed by seed, so that all strategies meet the same load on the machine.
const waiting = seeds.flatMap((seed) => cells.map((cell) => ({ cell, seed })));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => waiting.splice(0));

async function lane(): Promise<void> {
  for (let next = waiting.shift(); next; next = waiting.shift()) {
    const { cell, seed } = next;
    const [strategy, ...without] = cell.strategy.split('-no-');
    const options = { ...cell, strategy, without, seed, budgetMs, fast: flags.fast, out: outOf(cell, seed) };
    const script = join(import.meta.dirname, 'campaign.mjs');
    await once(spawn(process.execPath, [script, JSON.stringify(options)], { stdio: 'inherit' }), 'exit');
  }
}
await Promise.all(Array.from({ length: Number(flags.parallel) }, lane));

const results = cells.map((cell) => ({
  ...cell,
  journals: seeds
    .map((seed) => outOf(cell, seed))
    .filter(hasEnded)
    .map(journalOf),
}));
console.log(
  [describeFinds(results, budgetMs), describeCoverage(results), describeOthers(results)].join('\n\n'),
);
