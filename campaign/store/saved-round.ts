/** Saves what the oracles need beyond the trace and the history, and reads a whole round back. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { TraceDigest } from '../../checker/trace-digest.ts';
import { allInvariants } from '../../protocols/index.ts';
import { InputError } from '../../model/errors.ts';
import { verdictSchema } from '../../model/records/campaign.ts';
import type { Finding } from '../../model/records/finding.ts';
import type { Observations } from '../../model/records/observations.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { describePluginsPart, descriptionsSchema, type Descriptions } from '../../workloads/descriptions.ts';
import { BUILT_IN_WORKLOADS, type WorkloadSet } from '../../workloads/workload-set.ts';
import { INTERRUPTED, type Judged, type RunRecord } from '../round/run-record.ts';
import { readHistoryFile, type HistoryCounts } from './history-file.ts';
import { readJson, versionSchema } from './read-json.ts';
import { readLines } from './read-lines.ts';
import { DESCRIPTIONS_FILE, FORMAT_VERSION, OBSERVATIONS_FILE } from './run-folder.ts';

const version = versionSchema(FORMAT_VERSION);

const resultSchema = z.object({
  version,
  verdict: verdictSchema,
  reason: z.string().optional(),
  steps: z.array(z.object({ step: z.int(), fired: z.int(), times: z.int() })).optional(),
});

const observationsSchema = z.looseObject({
  version,
  mishap: z.string().optional(),
  historyLines: z.number(),
  messages: z.number().optional(),
  pluginChecks: z.array(z.string()).optional(),
  crashes: z.array(z.looseObject({ node: z.string(), output: z.array(z.string()) })),
  aftermath: z
    .looseObject({
      committed: z.boolean(),
      waitedMs: z.number(),
      replicas: z.array(z.looseObject({ node: z.string() })),
    })
    .optional(),
});

export interface SavedRound extends Judged {
  readonly counts: HistoryCounts;
  /** The checks of a plug-in that judged it at the time, and are not at hand now. */
  readonly missingChecks: readonly string[];
  /** False if it has no observations file, and so only its trace and its history. */
  readonly isWhole: boolean;
  /** Its `result.json`, if it ran to the end. */
  readonly result: z.infer<typeof resultSchema> | undefined;
}

export function saveObservations(
  { observations, harnessError, folder }: RunRecord,
  { checks }: WorkloadSet,
): void {
  const { history, recovery, ...others } = observations;
  const fromTrace = new TraceDigest(allInvariants()).observations();
  const rest = Object.fromEntries(Object.entries(others).filter(([name]) => !(name in fromTrace)));
  const sizes = { historyLines: history.length, messages: observations.traffic?.messages };
  const aftermath = recovery && { ...recovery, churn: undefined, unrest: recovery.churn };
  const added = [...checks.keys()].filter((name) => !BUILT_IN_WORKLOADS.checks.has(name));
  const pluginChecks = added.length > 0 ? added : undefined;
  const saved = { version: FORMAT_VERSION, mishap: harnessError, pluginChecks, ...sizes, ...rest, aftermath };
  folder.write(OBSERVATIONS_FILE, `${JSON.stringify(saved)}\n`);
}

export function saveDescriptions(
  { observations, folder }: RunRecord,
  findings: readonly Finding[],
  workloads: WorkloadSet,
): void {
  const descriptions = describePluginsPart(observations.history, findings, workloads);
  if (descriptions) {
    folder.write(DESCRIPTIONS_FILE, `${JSON.stringify({ version: FORMAT_VERSION, ...descriptions })}\n`);
  }
}

export function readDescriptions(folder: string): Descriptions | undefined {
  return readJson(join(folder, DESCRIPTIONS_FILE), descriptionsSchema.extend({ version }));
}

export async function readRound(folder: string, workloads = BUILT_IN_WORKLOADS): Promise<SavedRound> {
  if (!existsSync(join(folder, 'trace.jsonl'))) {
    const rounds = join(folder, 'rounds');
    const hint = existsSync(rounds) ? `; name one of the folders in ${rounds}` : '';
    throw new InputError(`${folder}: is not a saved round, since it has no trace.jsonl${hint}`);
  }
  const result = readJson(join(folder, 'result.json'), resultSchema);
  const saved = readJson(join(folder, OBSERVATIONS_FILE), observationsSchema);

  const digest = new TraceDigest(allInvariants());
  await readLines(join(folder, 'trace.jsonl'), (text) => digest.add(parseTraceLine(text)));

  const historyPath = join(folder, 'history.jsonl');
  const [{ history, paired, counts }] = await readHistoryFile(historyPath, workloads);
  // Against half a history, the replicas would seem to hold values that nobody wrote.
  if (saved && saved.historyLines !== history.length) {
    throw new InputError(
      `${historyPath}: has ${history.length} lines, but the round wrote ${saved.historyLines}`,
    );
  }

  const traced = digest.observations();
  const recovery = saved?.aftermath && { ...saved.aftermath, churn: saved.aftermath.unrest };
  const observations = {
    crashes: [],
    steps: result?.steps,
    ...saved,
    ...traced,
    recovery,
    history,
  } as Observations;
  const { messages } = traced.traffic;
  const lostTrace =
    messages === (saved?.messages ?? messages)
      ? undefined
      : `the trace has ${messages} messages, but the round wrote ${saved?.messages}`;
  const harnessError = lostTrace ?? (saved ? saved.mishap : harnessErrorOf(result));
  const missingChecks = saved?.pluginChecks?.filter((name) => !workloads.checks.has(name)) ?? [];
  return { observations, harnessError, paired, counts, missingChecks, isWhole: saved !== undefined, result };
}

/** A round with no result was killed, or is still running. */
function harnessErrorOf(result: SavedRound['result']): string | undefined {
  if (!result) return INTERRUPTED;
  return result.verdict === 'unknown' ? (result.reason ?? 'the round could not be judged') : undefined;
}

function parseTraceLine(text: string): TraceRecord {
  const record = JSON.parse(text) as Partial<TraceRecord> | null;
  if (typeof record?.kind !== 'string') throw new InputError('not a trace record, since it has no "kind"');
  return record as TraceRecord;
}
