/** One campaign up to its first hit. */
import { mkdirSync, rmSync } from 'node:fs';
import { signatureOf } from '../../model/records/finding.ts';
import { runFuzz } from '../support/fuzz-run.ts';
import { firstHit, type Subject } from './subjects.ts';

export interface Search {
  readonly rounds: number;
  readonly unknown: number;
  /** The signatures of the rounds that failed in another way. */
  readonly others: readonly string[];
  readonly hit?: { readonly seconds: number; readonly signature: string; readonly file: string };
}

export interface Setting {
  readonly strategy: string;
  readonly seed: number;
  readonly limitMs: number;
}

export async function search(
  subject: Subject,
  { strategy, seed, limitMs }: Setting,
  folder: string,
): Promise<Search> {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const { flags, env } = subject.prepare();
  const model = subject.isForged ? ['--fault-model', 'forged'] : [];
  const { lines } = await runFuzz(
    { name: subject.name, folder: '.', flags: [...flags, ...model] },
    {
      flags: ['--strategy', strategy, '--seed', String(seed), '--budget', '10h'],
      ...{ scratch: folder, env, limitMs },
      isDone: (all) => firstHit(all.slice(-1), subject.shows) !== undefined,
    },
  );
  const line = firstHit(lines, subject.shows);
  const finding = line?.findings.find((each) => subject.shows(each, line));
  return {
    rounds: lines.length,
    unknown: lines.filter(({ verdict }) => verdict === 'unknown').length,
    others: lines.flatMap((each) => (each === line ? [] : each.findings.slice(0, 1).map(signatureOf))),
    hit: line &&
      finding && {
        seconds: Math.round(line.elapsedMs / 1000),
        signature: signatureOf(finding),
        file: line.file ?? '',
      },
  };
}
