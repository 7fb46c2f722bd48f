/** Gathers the page of one round, or of one run of `up`, from its folder. */
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { readDescriptions } from '../../../campaign/store/saved-round.ts';
import { shortfallsOf } from '../../../checker/tested/steps.ts';
import { briefFindingSchema } from '../../../model/records/campaign.ts';
import type { HistoryEvent } from '../../../model/records/history.ts';
import { byName } from '../../../model/parsing/names.ts';
import { count } from '../../../model/words.ts';
import { describeFinding } from '../../../workloads/descriptions.ts';
import type { Descriptions } from '../../../workloads/descriptions.ts';
import { arrowsOf } from './arrows.ts';
import { operationsOf, readHistory, requestsOf } from './calls.ts';
import type { Caption, Note, RoundPage, Timeline } from '../data.ts';
import { partsOf, lastMomentOf, locate } from './evidence.ts';
import type { RoundRecords } from './evidence.ts';
import { readLogs } from './logs.ts';
import { namesIn, readFindingFile, readResult, resultSchema } from '../saved.ts';
import { shownFinding } from './sentences.ts';
import { periodsOf, spanOf } from './faults.ts';
import type { FaultPeriod } from './faults.ts';
import { backgroundOf, MOST_CAPTIONS, storyOf } from './story.ts';
import { MOST_RECORDS, SortedTrace } from './trace.ts';

const roundResultSchema = resultSchema.extend({
  findings: z.array(briefFindingSchema.extend({ evidence: z.unknown().optional() })).default([]),
  doubts: z.array(z.string()).default([]),
  steps: z.array(z.object({ step: z.number(), fired: z.number(), times: z.number() })).default([]),
});

export async function readRoundPage(folder: string): Promise<RoundPage> {
  const result = readResult(folder, roundResultSchema);
  const { findings = [], doubts = [], steps = [] } = result ?? {};
  const aroundMs = lastMomentOf(findings[0]?.evidence);
  const trace = await SortedTrace.read(folder, aroundMs);
  const logs = await readLogs(folder, aroundMs);
  const history = await readHistory(folder);
  const saved = readDescriptions(folder);

  const records = recordsOf(trace, history, logs.notes, saved);
  const { timeline } = records;
  const background = backgroundOf(timeline, records.periods);
  // These have remarks of their own, since an optional step leaves no doubt.
  const unfinished = steps.flatMap((step) => shortfallsOf(step, []));
  const fileName = namesIn(join(folder, 'findings')).find((name) => name.endsWith('.yml'));
  return {
    kind: 'round',
    name: basename(resolve(folder)),
    verdict: result?.verdict,
    reason: result?.reason,
    timeline,
    findings: findings.map(({ evidence, ...finding }) => {
      const { check, summary } = finding;
      const { remarks = [] } = saved?.findings[check] ?? describeFinding({ check, evidence }) ?? {};
      const story = storyOf(timeline, background, locate(evidence, summary, remarks, records));
      return { ...shownFinding(finding, saved, anomalyIn(evidence)), evidence, story };
    }),
    story: storyOf(timeline, background, []),
    file: fileName === undefined ? undefined : readFindingFile(folder, fileName),
    untimedLogs: logs.untimedLogs,
    remarks: [
      ...doubts
        .filter((doubt) => doubt !== result?.reason && !unfinished.includes(doubt))
        .map((doubt) => `Undecided: ${doubt}.`),
      ...steps
        .filter(({ fired, times }) => fired < times)
        .map(({ step, fired, times }) => `Step ${step} fired ${fired} of ${count(times, 'time')}.`),
      ...remarksOn(trace, background),
      ...logs.remarks,
    ],
  };
}

function recordsOf(
  trace: SortedTrace,
  history: readonly HistoryEvent[],
  lines: readonly Note[],
  saved: Descriptions | undefined,
): RoundRecords & { readonly periods: readonly FaultPeriod[] } {
  const settledMs = Math.max(trace.lastMs, history.at(-1)?.ms ?? 0);
  const changes = trace.states.items.map(({ ms, node, point }) => ({
    ms,
    node,
    point,
    text: `state change: ${point}`,
  }));
  const notes = [...lines, ...changes].sort((one, other) => one.ms - other.ms);
  const toMs = Math.max(settledMs, notes.at(-1)?.ms ?? 0);
  const arrows = arrowsOf(trace.messages.items);
  const operations = operationsOf(history, settledMs, saved);
  const calls = [...operations.map(({ call }) => call), ...requestsOf(trace.requests.items, settledMs)];
  const named = [...trace.nodes, ...calls.map(({ node }) => node), ...notes.map(({ node }) => node)];
  const nodes = [...new Set(named)].sort(byName);
  const periods = periodsOf(trace.faults, arrows);
  const timeline: Timeline = {
    fromMs: 0,
    toMs,
    nodes,
    arrows,
    bands: trace.bands.until(settledMs),
    faults: periods.map((period) => spanOf(period, [...trace.nodes], settledMs)),
    calls: calls.sort((one, other) => one.fromMs - other.fromMs),
    notes,
  };
  return { timeline, operations, periods, settledMs };
}

function anomalyIn(evidence: unknown): string | undefined {
  const anomaly = partsOf(evidence)[0]?.anomaly;
  return typeof anomaly === 'string' ? anomaly : undefined;
}

function remarksOn(
  { messages, bands: { groups }, warnings }: SortedTrace,
  background: readonly Caption[],
): string[] {
  const remarks = [...warnings];
  if (!messages.isWhole) {
    const { items, total } = messages;
    const span = [items[0], items.at(-1)].map((message) => ((message?.ms ?? 0) / 1000).toFixed(1));
    remarks.push(`Of ${total} messages, the ${MOST_RECORDS} from ${span.join(' s to ')} s are shown.`);
  }
  if (groups.length > 1) {
    remarks.push(`Of ${groups.length} groups, the roles shown are those in ${groups[0]}.`);
  }
  if (background.length > MOST_CAPTIONS) {
    remarks.push(`Of ${background.length} sentences on faults and leaders, the story has ${MOST_CAPTIONS}.`);
  }
  return remarks;
}
