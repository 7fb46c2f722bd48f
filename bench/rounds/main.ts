/** What rounds cost. bench/README.md has the parts and their methods. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { duration } from '../../model/parsing/schemas.ts';
import { measureCost } from './cost.ts';
import { measureMemory } from './memory.ts';
import { compareFinds, compareThroughput } from './versus.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    turns: { type: 'string', default: '3' },
    rounds: { type: 'string', default: '2000' },
    against: { type: 'string' },
    jobs: { type: 'string', default: '3,4,6' },
    seeds: { type: 'string', default: '1,2,3' },
    budget: { type: 'string', default: '4m' },
  },
});
const [part = '', ...fuzzFlags] = positionals;
const { against } = values;
const ours = { name: 'this build', folder: '.', flags: fuzzFlags };
const others = values.jobs
  .split(',')
  .flatMap((jobs) =>
    against ? { name: `other, ${jobs} jobs`, folder: against, flags: ['--fast', '--jobs', jobs] } : [],
  );

const scratch = mkdtempSync(join(tmpdir(), 'conan-bench-'));
const contest = {
  contenders: [ours, ...others],
  seeds: values.seeds.split(',').map(Number),
  limitMs: duration.parse(values.budget),
  scratch,
};
const parts = new Map([
  ['cost', () => measureCost(Number(values.turns), scratch)],
  ['throughput', () => compareThroughput(contest)],
  ['finds', () => compareFinds(contest)],
  ['memory', () => measureMemory(ours, Number(values.rounds), scratch)],
]);
const measure = parts.get(part);
if (!measure) throw new Error(`expected one of ${[...parts.keys()].join(', ')}`);
await measure();
// After a failure it stays, to be looked into.
rmSync(scratch, { recursive: true, force: true });
