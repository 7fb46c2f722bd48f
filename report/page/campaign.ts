/** Gathers the page of a folder with many rounds: that of `fuzz`, `shrink` or `replay --times`. */
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { JOURNAL_FILE, REPORT_FILE, roundName } from '../../campaign/store/run-folder.ts';
import { readDescriptions } from '../../campaign/store/saved-round.ts';
import { briefFindingSchema } from '../../model/records/campaign.ts';
import { signatureOf } from '../../model/records/finding.ts';
import { count, present, seconds } from '../../model/words.ts';
import type { CampaignEntry, CampaignPage, PageLink } from './data.ts';
import { journalLineSchema, rowsOf, yieldOf, type JournalLine } from './progress.ts';
import { readFindingFile, readRecords, readResult, resultSchema } from './saved.ts';
import { shownFinding } from './round/sentences.ts';

const rateSchema = z.object({ reproduced: z.number(), judged: z.number() });

const findingSchema = briefFindingSchema.extend({
  round: z.number().optional(),
  hits: z.number().optional(),
  file: z.string().optional(),
  also: z.array(briefFindingSchema).default([]),
  replayed: rateSchema.optional(),
});

const campaignResultSchema = resultSchema.extend({
  seed: z.number().optional(),
  durationMs: z.number().optional(),
  findings: z.array(findingSchema).default([]),
  points: z
    .object({ reached: z.record(z.string(), z.number()), neverReached: z.array(z.string()) })
    .optional(),
  // Of `shrink`.
  file: z.string().optional(),
  replayed: rateSchema.optional(),
  others: z.array(findingSchema).default([]),
  stepsBefore: z.number().optional(),
  stepsAfter: z.number().optional(),
  // Of `replay --times`.
  ...rateSchema.partial().shape,
});

type SavedResult = z.infer<typeof campaignResultSchema>;
type SavedFinding = z.infer<typeof findingSchema>;

/** The folder in `rounds/` where `shrink` keeps its last replay. */
const SHRUNK_ROUND = 'shrunk';

/** `kept` names the folders in `rounds/` that have a page. */
export async function readCampaignPage(folder: string, kept: readonly string[]): Promise<CampaignPage> {
  const result = readResult(folder, campaignResultSchema);
  const lines: JournalLine[] = [];
  await readRecords(join(folder, JOURNAL_FILE), journalLineSchema, (line) => lines.push(line));
  const hrefs = new Map(kept.map((name) => [name, `rounds/${encodeURIComponent(name)}/${REPORT_FILE}`]));
  const rounds = rowsOf(lines).map((row) => ({ ...row, href: hrefs.get(roundName(row.round)) }));
  return {
    kind: 'campaign',
    name: basename(resolve(folder)),
    verdict: result?.verdict,
    reason: result?.reason,
    facts: factsOf(result, lines),
    findings: (result ? findingsOf(result) : []).map((finding) => entryOf(finding, folder, hrefs)),
    rounds,
    operators: yieldOf(rounds, ({ operator }) => [operator]),
    motifs: yieldOf(rounds, ({ motifs }) => motifs),
    points: result?.points,
    kept: [...hrefs].map(([text, href]) => ({ text, href })),
  };
}

function findingsOf({ findings, file, replayed, others, judged }: SavedResult): SavedFinding[] {
  const [first, ...also] = findings;
  if (first && file !== undefined) return [{ ...first, file, replayed, also }, ...others];
  if (judged === undefined) return [...findings, ...others];
  // A series of replays lists each finding once for every round that showed it.
  const bySignature = new Map<string, SavedFinding>();
  for (const finding of findings) {
    const signature = signatureOf(finding);
    const reproduced = (bySignature.get(signature)?.replayed?.reproduced ?? 0) + 1;
    bySignature.set(signature, { ...finding, replayed: { reproduced, judged } });
  }
  return [...bySignature.values()];
}

function entryOf(finding: SavedFinding, folder: string, hrefs: ReadonlyMap<string, string>): CampaignEntry {
  const { round, hits, replayed, also, file } = finding;
  const link = (text: string, name: string): PageLink[] => {
    const href = hrefs.get(name);
    return href === undefined ? [] : [{ text, href }];
  };
  const firstHit = round === undefined ? SHRUNK_ROUND : roundName(round);
  const lastReplay = round === undefined ? SHRUNK_ROUND : basename(file ?? '', '.yml');
  return {
    ...shownFinding(finding, readDescriptions(join(folder, 'rounds', firstHit))),
    round,
    hits,
    replayed,
    also: also.map(({ summary }) => summary),
    file: file === undefined ? undefined : readFindingFile(folder, basename(file)),
    links: [
      ...link('See the last round that showed it', lastReplay),
      ...(round === undefined ? [] : link(`See round ${round}`, firstHit)),
    ],
  };
}

function factsOf(result: SavedResult | undefined, lines: readonly JournalLine[]): string[] {
  const { seed, durationMs, stepsBefore, stepsAfter, reproduced, judged } = result ?? {};
  const having = (wanted: string): number => lines.filter(({ verdict }) => verdict === wanted).length;
  const verdicts = `${having('pass')} passed, ${having('fail')} failed, ${having('unknown')} unknown`;
  return present([
    lines.length > 0 && `${count(lines.length, 'round')}: ${verdicts}`,
    durationMs !== undefined && `searched for ${seconds(durationMs, 0)}`,
    seed !== undefined && `seed ${seed}`,
    stepsBefore !== undefined && `from ${count(stepsBefore, 'step')} to ${stepsAfter}`,
    judged !== undefined && `reproduced in ${reproduced} of ${count(judged, 'judged round')}`,
  ]);
}
