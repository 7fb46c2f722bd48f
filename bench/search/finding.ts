/** What becomes of a campaign's first hit. */
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { ReplayRate } from '../../model/records/finding.ts';
import type { ReplayResult, ShrinkResult } from '../../report/events.ts';
import { resultOf } from '../support/result-of.ts';
import type { Subject } from './subjects.ts';

export interface Shrunk {
  readonly file: string;
  readonly steps: number;
  /** As the finding states it. */
  readonly stated?: ReplayRate;
}

export interface Replayed extends ReplayRate {
  /** In how many of three rounds it showed without the planted mistake. */
  readonly control?: number;
}

/** With the five minutes that a campaign of ten has for this. */
export async function shrink(subject: Subject, hit: string, folder: string): Promise<Shrunk> {
  const args = ['shrink', hit, '--budget', '5m', ...freshOut(folder, 'shrunk')];
  const { file = hit, stepsAfter, replayed } = await resultOf<ShrinkResult>(args, subject.prepare().env);
  return { file, steps: stepsAfter, stated: replayed };
}

export async function replay(subject: Subject, file: string, folder: string): Promise<Replayed> {
  const run = (times: number, name: string, env: NodeJS.ProcessEnv): Promise<ReplayResult> =>
    resultOf(['replay', file, '--times', String(times), ...freshOut(folder, name)], env);
  const { reproduced, judged } = await run(10, 'replayed', subject.prepare().env);
  const control = subject.control && (await run(3, 'control', subject.control().env));
  return { reproduced, judged, control: control?.reproduced };
}

function freshOut(folder: string, name: string): string[] {
  rmSync(join(folder, name), { recursive: true, force: true });
  return ['--out', join(folder, name)];
}
