/** Which file replays a round's finding, and which page leads to the round. */
import { basename, dirname, join, resolve } from 'node:path';
import { REPORT_FILE } from '../../../campaign/store/run-folder.ts';
import { isAmong, type BriefFinding } from '../../../model/records/finding.ts';
import type { FindingFile, RoundPage } from '../data.ts';
import { campaignResultSchema, fileOf, findingsOf, roundsOf } from '../saved-findings.ts';
import { namesIn, readFindingFile, readResult, replayedFile } from '../saved.ts';

export function readOrigin(
  folder: string,
  findings: readonly BriefFinding[],
  replayed: FindingFile | undefined,
): Pick<RoundPage, 'file' | 'parent'> {
  const name = namesIn(join(folder, 'findings')).find((each) => each.endsWith('.yml'));
  const own = name === undefined ? replayed : readFindingFile(folder, name);
  if (basename(dirname(resolve(folder))) !== 'rounds') return { file: own };
  const parent = join(folder, '../..');
  return {
    file: fileInParent(parent, basename(resolve(folder)), findings) ?? own,
    parent: { text: basename(resolve(parent)), href: `../../${REPORT_FILE}` },
  };
}

/** The campaign's file is the shrunk one, so every round that showed the finding gives that. */
function fileInParent(
  parent: string,
  round: string,
  shown: readonly BriefFinding[],
): FindingFile | undefined {
  const result = readResult(parent, campaignResultSchema);
  if (!result) return undefined;
  const findings = findingsOf(result);
  const keeping = findings.find((finding) => Object.values(roundsOf(finding)).includes(round));
  const alike = findings.filter((finding) => isAmong(finding, shown));
  // Two defects may have one symptom, and nothing says which of them a later round showed.
  const finding = keeping ?? (alike.length === 1 ? alike[0] : undefined);
  return finding ? fileOf(finding, parent, result) : replayedFile(result);
}
