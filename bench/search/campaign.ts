/** One campaign, in a process of its own. It ends once it has found all that there is to find. */
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type * as api from '../../api/rounds/fuzz.ts';
import type { FuzzOptions } from '../../api/rounds/fuzz-options.ts';
import type { Heuristic } from '../../fuzzer/motifs/search.ts';
import { createSearch } from '../../fuzzer/strategies/index.ts';
import { hasEnded, journalOf, ENDED_FILE } from './results.ts';
import { firstHit, SUBJECTS } from './subjects.ts';

// The built product, since it finds its agent by its own path.
const { fuzzWith } = (await import(resolve('dist/api/rounds/fuzz.js'))) as typeof api;

const {
  subject: name,
  without,
  ...options
} = JSON.parse(process.argv[2] ?? '') as FuzzOptions & {
  subject: string;
  without: Heuristic[];
  out: string;
};
const subject = SUBJECTS[name];
const { out } = options;
const makeSearch: typeof createSearch = (strategy, generator, given) =>
  createSearch(strategy, generator, { ...given, without });

if (subject && !hasEnded(out)) {
  const [found, interrupt] = [new AbortController(), new AbortController()];
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort());
  const { reason } = await fuzzWith(makeSearch, {
    ...options,
    compose: [subject.compose(out)],
    runtime: 'local',
    // The campaigns share the machine.
    jobs: 1,
    // Some of the known defects need a forged term.
    faultModel: 'forged',
    shrinkBudgetMs: 0,
    resume: existsSync(join(out, 'campaign.json')),
    signal: AbortSignal.any([found.signal, interrupt.signal]),
    onEvent(event) {
      if (event.kind !== 'round' || event.verdict !== 'fail') return;
      const lines = journalOf(out);
      if (Object.values(subject.defects).every((shows) => firstHit(lines, shows))) found.abort();
    },
  });
  if (reason !== undefined && !found.signal.aborted) console.error(`${out} ended early: ${reason}`);
  else if (!interrupt.signal.aborted) writeFileSync(join(out, ENDED_FILE), '');
}
