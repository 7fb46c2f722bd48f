/** Puts the services' output on the trace's clock, where the folder says when each line came. */
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { LOG_TIMES_FILE, LOG_TIMES_VERSION, rounded } from '../../../campaign/recording/log-times.ts';
import { versionSchema } from '../../../campaign/store/read-json.ts';
import { unreadable } from '../../../compose/read-file.ts';
import { getOrInsert } from '../../../model/maps.ts';
import { printable } from '../../printable.ts';
import type { Note, RoundPage } from '../data.ts';
import { RecordWindow } from './record-window.ts';
import { namesIn, readRecords } from '../saved.ts';

const MOST_LINES_A_LOG = 20_000;
const LONGEST_LINE = 2000;

const timesSchema = z
  .object({ version: versionSchema(LOG_TIMES_VERSION), log: z.string(), at: z.number(), zeroAt: z.number() })
  .partial();

export interface Logs extends Pick<RoundPage, 'untimedLogs' | 'remarks'> {
  readonly notes: readonly Note[];
}

export async function readLogs(folder: string, aroundMs: number): Promise<Logs> {
  const times = await readTimes(folder);
  const logs = { notes: [] as Note[][], untimed: [] as Logs['untimedLogs'][number][], cut: [] as string[] };
  for (const file of namesIn(join(folder, 'logs')).filter((name) => name.endsWith('.log'))) {
    const node = file.slice(0, -'.log'.length);
    const ofLines = times.get(node) ?? [];
    const lines = new RecordWindow<Note>(MOST_LINES_A_LOG, aroundMs);
    await eachLine(join(folder, 'logs', file), (line) => {
      // A kill can come between a line and its time.
      const ms = ofLines[lines.total] ?? ofLines.at(-1) ?? 0;
      lines.add({ ms, node, text: readable(line) }, ms);
    });
    if (ofLines.length > 0) logs.notes.push(lines.items);
    else logs.untimed.push({ name: node, text: lines.items.map(({ text }) => text).join('\n') });
    if (!lines.isWhole) {
      logs.cut.push(`Of the ${lines.total} lines in ${file}, ${MOST_LINES_A_LOG} are shown.`);
    }
  }
  return { notes: logs.notes.flat(), untimedLogs: logs.untimed, remarks: logs.cut };
}

/** A line as the page shows it: without colours, and with other control characters spelt out. */
export function readable(line: string): string {
  const text = printable(stripVTControlCharacters(line.slice(0, LONGEST_LINE)));
  return line.length > LONGEST_LINE ? `${text}…` : text;
}

/** For each log, the time of each line. Empty for a folder with no such record, or with nothing to set the clock by. */
async function readTimes(folder: string): Promise<Map<string, number[]>> {
  const arrivals = new Map<string, number[]>();
  let zeroAt = Infinity;
  await readRecords(join(folder, LOG_TIMES_FILE), timesSchema, ({ log, at, ...clock }) => {
    zeroAt = clock.zeroAt ?? zeroAt;
    if (log !== undefined && at !== undefined) getOrInsert(arrivals, log, () => []).push(at);
  });
  if (zeroAt === Infinity) return new Map();
  const onTraceClock = (at: number): number => Math.max(0, rounded(at - zeroAt));
  return new Map([...arrivals].map(([log, ofLog]) => [log, ofLog.map(onTraceClock)]));
}

/** Blank lines count, and bytes that are not UTF-8 are replaced, which is why `readLines` does not serve. */
async function eachLine(path: string, onLine: (line: string) => void): Promise<void> {
  try {
    for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity })) {
      onLine(line);
    }
  } catch (error) {
    throw unreadable(path, error);
  }
}
