/**
 * How soon each strategy finds each defect, and how well the finding then replays. It takes hours, so it keeps what it
 * has measured in --out and carries on from there.
 */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { duration } from '../../model/parsing/schemas.ts';
import { findProgram } from '../../runtime/host/programs.ts';
import { search } from './campaign.ts';
import { replay, shrink } from './finding.ts';
import { describe, type Row } from './results.ts';
import { allSubjects } from './subjects.ts';

/** A replay has one cluster at a time, where a campaign or a shrinking fills the machine. Ten starve two cores. */
const REPLAYS_AT_ONCE = 4;

const { values: flags, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    strategies: { type: 'string', default: 'motifs' },
    seeds: { type: 'string', default: '1,2,3' },
    budget: { type: 'string', default: '10m' },
    shrink: { type: 'boolean', default: false },
    out: { type: 'string', default: 'conan-runs/bench-search' },
  },
});
const limitMs = duration.parse(flags.budget);

const all = allSubjects();
const subjects = names.flatMap((typed) => {
  const named = all.filter(({ name, group }) => typed === name || typed === group);
  if (named.length === 0) {
    throw new Error(`${typed} is no subject, and none of tuning, set-aside, real and reports`);
  }
  return named.filter(
    ({ name, needs }) => findProgram(needs) ?? console.log(`skipped ${name}: ${needs} is not on PATH`),
  );
});

async function kept<Result>(path: string, measure: () => Result | Promise<Result>): Promise<Result> {
  if (existsSync(path)) return JSON.parse(readFileSync(path, 'utf8')) as Result;
  const result = await measure();
  writeFileSync(path, JSON.stringify(result));
  console.error(`${path}: ${JSON.stringify(result)}`);
  return result;
}

const rows: Row[] = [];
for (const seed of flags.seeds.split(',').map(Number)) {
  /** Each gives its row, once its finding has been replayed. */
  const pending: (() => Promise<Row>)[] = [];
  for (const subject of subjects) {
    for (const strategy of flags.strategies.split(',')) {
      const folder = join(flags.out, flags.budget, `${subject.name}-${strategy}-${seed}`);
      const searched = await kept(`${folder}.json`, () =>
        search(subject, { strategy, seed, limitMs }, folder),
      );
      const hit = flags.shrink ? searched.hit : undefined;
      const shrunk = hit && (await kept(`${folder}-shrunk.json`, () => shrink(subject, hit.file, folder)));
      pending.push(async () => {
        const replayed =
          shrunk && (await kept(`${folder}-replayed.json`, () => replay(subject, shrunk.file, folder)));
        return { subject: subject.name, strategy, searched, shrunk, replayed };
      });
    }
  }
  const lane = async (): Promise<void> => {
    for (let rowOf; (rowOf = pending.shift());) rows.push(await rowOf());
  };
  await Promise.all(Array.from({ length: REPLAYS_AT_ONCE }, lane));
}
console.log(describe(rows, limitMs / 1000));
