/** The test suite's comparison of our filter interpreter with real BIRD, for as many seeds as there is time. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { compareWithBird, FILTERS_A_SEED } from '../../test/support/filter-agreement.ts';

const { values: flags } = parseArgs({
  options: { from: { type: 'string', default: '1' }, seeds: { type: 'string', default: '50' } },
});
const folder = mkdtempSync(join(tmpdir(), 'conan-bench-'));
const total = { filters: 0, accepted: 0, rejected: 0, undecided: 0, disagreements: 0 };

for (let index = 0; index < Number(flags.seeds); index++) {
  const { disagreements, ...tally } = await compareWithBird(Number(flags.from) + index, folder);
  for (const disagreement of disagreements.slice(0, 5)) console.log(JSON.stringify(disagreement));
  total.filters += FILTERS_A_SEED;
  total.disagreements += disagreements.length;
  for (const key of ['accepted', 'rejected', 'undecided'] as const) total[key] += tally[key];
}

console.table([total]);
if (total.disagreements === 0) rmSync(folder, { recursive: true });
else process.exitCode = 1;
