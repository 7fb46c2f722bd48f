/** One long `fuzz --fast` on `local`: its rounds an hour, and the memory of its two programs. */
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { median, printRow } from '../support/figures.ts';
import type { Sample } from './memory-probe.ts';

const PROGRAMS = { command: 'cli/main.js', agent: 'agent/bundle.mjs' };
const PERIODS = 5;

/** Forged terms break these systems, and the rounds that shrink a finding are not what is counted here. */
const FLAGS = '--runtime local --fast --seed 1 --fault-model protocol --shrink-budget 1ms --json'.split(' ');

export async function measureCampaign(flags: readonly string[], folder: string): Promise<void> {
  const samplesFile = join(folder, 'samples.jsonl');
  const probe = join(import.meta.dirname, 'memory-probe.mjs');
  const env = {
    ...process.env,
    NODE_OPTIONS: `--expose-gc --import "${probe}"`,
    MEMORY_SAMPLES: samplesFile,
  };
  const args = ['dist/cli/main.js', 'fuzz', ...FLAGS, ...flags, '--out', join(folder, 'campaign')];
  const began = performance.now();
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  let [rounds, spentMs] = [0, 0];
  createInterface({ input: child.stdout }).on('line', (line) => {
    if (JSON.parse(line).kind === 'round') [rounds, spentMs] = [rounds + 1, performance.now() - began];
  });
  const [status] = await once(child, 'close');
  assert(status === 0 || status === 1, `fuzz ended with status ${status}`);
  console.log(
    `\n${rounds} fuzz rounds in ${(spentMs / 1000).toFixed(0)} s: ${((rounds * 3_600_000) / spentMs).toFixed(0)} an hour`,
  );

  const samples = readFileSync(samplesFile, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as Sample);
  printRow('fifth of the campaign', ...Array.from({ length: PERIODS }, (_, period) => String(period + 1)));
  for (const [name, file] of Object.entries(PROGRAMS)) {
    printMemory(
      name,
      samples.filter(({ program }) => program.endsWith(file)),
    );
  }
}

/** A round under way holds more than one that is over, so a leak shows in the least that a period ever held. */
function printMemory(name: string, samples: readonly Sample[]): void {
  const size = samples.length / PERIODS;
  const periods = Array.from({ length: PERIODS }, (_, index) =>
    samples.slice(index * size, (index + 1) * size),
  );
  const least = (key: 'heapBytes' | 'handles'): number[] =>
    periods.map((period) => Math.min(...period.map((sample) => sample[key])));
  const inMegabytes = (bytes: number): string => (bytes / 2 ** 20).toFixed(1);
  printRow(`${name}: least heap, MB`, ...least('heapBytes').map(inMegabytes));
  printRow(
    `${name}: median RSS, MB`,
    ...periods.map((period) => inMegabytes(median(period.map(({ residentBytes }) => residentBytes)))),
  );
  printRow(`${name}: fewest handles`, ...least('handles').map(String));
}
