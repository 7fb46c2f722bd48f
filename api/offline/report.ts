import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { JOURNAL_FILE } from '../../campaign/store/run-folder.ts';
import { messageOf } from '../../model/errors.ts';
import { writeReport } from '../../report/page/write.ts';
import type { CommonOptions } from '../options.ts';

/** A long campaign keeps thousands of rounds, and nobody should wait for pages that they did not ask for. */
const LONGEST_UNASKED_MS = 20_000;

export interface ReportOptions extends Pick<CommonOptions, 'logger' | 'signal'> {
  /** The `--out` of any command that starts a cluster, or a folder in its `rounds/`. The run may still go on. */
  readonly folder: string;
}

export interface ReportResult {
  /** The page to open. */
  readonly file: string;
}

/** Writes `report.html` into the folder, and into each round that it keeps. */
export async function report({ folder, logger, signal }: ReportOptions): Promise<ReportResult> {
  return { file: await writeReport(folder, logger, signal) };
}

/** Gives a campaign its page, and any other run that found something. It never throws, since the verdict matters more. */
export async function reportUnasked(folder: string, result: unknown, logger: Logger): Promise<void> {
  const hasFailed = result instanceof Object && 'verdict' in result && result.verdict === 'fail';
  if (!hasFailed && !existsSync(join(folder, JOURNAL_FILE))) return;
  const signal = AbortSignal.timeout(LONGEST_UNASKED_MS);
  try {
    const { file } = await report({ folder, logger, signal });
    logger.info(`report in ${file}${signal.aborted ? '; "conan-proxy report" adds the missing rounds' : ''}`);
  } catch (error) {
    logger.warn(`no report was written: ${messageOf(error)}`);
  }
}
