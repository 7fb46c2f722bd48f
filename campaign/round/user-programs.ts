import assert from 'node:assert';
import type { ProgramResult } from '../../model/records/observations.ts';
import type { ProgramName } from '../../agent/clients/command-driver.ts';
import type { Harness } from './harness.ts';
import type { RunFolder } from '../store/run-folder.ts';

const LINES_KEPT = 20;

/** Runs one of the programs under `commands` in its service. All of its output goes to a log of its own. */
export async function runUserProgram(
  harness: Harness,
  folder: RunFolder,
  name: ProgramName,
  signal: AbortSignal,
): Promise<ProgramResult> {
  const { commands } = harness.options.cluster.deployment.settings;
  const command = commands?.[name];
  assert(command, `x-conan has no ${name} program`);
  let output: string[] = [];
  const onLine = (printed: string): void => {
    if (signal.aborted) return;
    const line = harness.options.mask(printed);
    output = [...output, line].slice(-LINES_KEPT);
    harness.guard(() => folder.append(`logs/commands/${name}.log`, `${line}\n`));
  };
  const status = await harness.testbed.container(commands.service).exec(command, onLine, signal);
  return { status: signal.aborted ? undefined : status, output };
}
