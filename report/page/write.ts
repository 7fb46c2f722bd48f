/** Writes a run folder's page, and one for each round that it keeps. */
import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { JOURNAL_FILE, REPORT_FILE, RunFolder, SCRATCH_PREFIX } from '../../campaign/store/run-folder.ts';
import { unreadable } from '../../compose/read-file.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { readCampaignPage } from './campaign.ts';
import type { Page } from './data.ts';
import { documentOf, OPENING } from './document.ts';
import { readRoundPage } from './round/round.ts';
import { namesIn } from './saved.ts';

/**
 * Returns the path of the folder's own page, which is always written. A kept round that cannot be read costs only
 * its own page, and no more of them get one once the signal aborts.
 */
export async function writeReport(folder: string, logger?: Logger, signal?: AbortSignal): Promise<string> {
  checkIsRunFolder(folder);
  const kept: string[] = [];
  for (const name of namesIn(join(folder, 'rounds'))) {
    if (name.startsWith(SCRATCH_PREFIX)) continue;
    const round = join(folder, 'rounds', name);
    try {
      if (isRound(round) && !signal?.aborted) save(round, await readRoundPage(round));
    } catch (error) {
      logger?.warn(`no page for ${round}: ${messageOf(error)}`);
    }
    if (existsSync(join(round, REPORT_FILE))) kept.push(name);
  }
  return save(folder, await (isRound(folder) ? readRoundPage(folder) : readCampaignPage(folder, kept)));
}

function isRound(folder: string): boolean {
  return existsSync(join(folder, 'trace.jsonl'));
}

function checkIsRunFolder(folder: string): void {
  let isFolder;
  try {
    isFolder = statSync(folder).isDirectory();
  } catch (error) {
    throw unreadable(folder, error);
  }
  if (!isFolder) throw new InputError(`${folder}: is a file; name the run's folder`);
  if (!['trace.jsonl', JOURNAL_FILE, 'rounds'].some((name) => existsSync(join(folder, name)))) {
    const replays = join(folder, 'replays');
    const hint = existsSync(replays) ? `; name one of the folders in ${replays}` : '';
    throw new InputError(
      `${folder}: is not a run's folder, since it has no trace.jsonl and no rounds${hint}`,
    );
  }
}

function save(folder: string, page: Page): string {
  const path = join(folder, REPORT_FILE);
  if (existsSync(path) && !isOurs(path)) {
    throw new InputError(`${path}: was not written by conan-proxy, and would be overwritten; move it away`);
  }
  return new RunFolder(folder).write(REPORT_FILE, documentOf(page));
}

function isOurs(path: string): boolean {
  if (!statSync(path).isFile()) return false;
  const opening = Buffer.alloc(OPENING.length);
  const descriptor = openSync(path, 'r');
  readSync(descriptor, opening);
  closeSync(descriptor);
  return opening.toString() === OPENING;
}
