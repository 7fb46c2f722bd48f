/** One experiment of ChaosBlade's. Its record is written before it starts and removed once nothing is left of it. */
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  allProcesses,
  readProcessFile,
  signalAll,
  untilGone,
  withDescendants,
} from '../../host/process-table.ts';
import { OVERTIME_MS } from '../runtime-nemesis.ts';
import { BladeFailed, callBlade } from './blade.ts';
import { checkInReach, isInReach, type Reached } from './reach.ts';

const RECORDS_FOLDER = 'experiments';

export interface Laboratory {
  readonly blade: string;
  /** The run's workspace. */
  readonly folder: string;
  /** The engine's socket, unless blade finds it by itself. */
  readonly endpoint?: string;
}

export interface Plan {
  readonly container: Reached;
  /** The target, the action and their flags. */
  readonly words: readonly string[];
  readonly forMs: number;
}

export interface Experiment extends Laboratory, Plan {
  readonly uid: string;
}

function recordOf({ folder, uid }: Experiment): string {
  return join(folder, RECORDS_FOLDER, `${uid}.json`);
}

export async function create(laboratory: Laboratory, plan: Plan): Promise<Experiment> {
  checkInReach(plan.container);
  const experiment = { ...laboratory, ...plan, uid: randomBytes(8).toString('hex') };
  const { blade, folder, endpoint, container, words, forMs, uid } = experiment;
  mkdirSync(join(folder, RECORDS_FOLDER), { recursive: true });
  writeFileSync(`${recordOf(experiment)}.new`, JSON.stringify(experiment));
  renameSync(`${recordOf(experiment)}.new`, recordOf(experiment));
  try {
    await callBlade(blade, [
      ...['create', 'cri', ...words, '--container-id', container.id, '--uid', uid],
      ...['--timeout', String(Math.ceil((forMs + OVERTIME_MS) / 1000))],
      ...(endpoint === undefined ? [] : ['--cri-endpoint', endpoint]),
    ]);
    return experiment;
  } catch (error) {
    await destroy(experiment);
    throw error;
  }
}

/** Those that blade started for an experiment, each of which has the id on its command line. */
export function processesOf({ uid }: Experiment): number[] {
  return allProcesses().filter((pid) => {
    const commandLine = readProcessFile(pid, 'cmdline');
    return commandLine.includes(`\0--uid=${uid}\0`) || commandLine.endsWith(` destroy ${uid}\0`);
  });
}

/** A load is nothing but processes, which go anyway. Only a queue on an interface can outlast a failed destroy. */
function leavesSomething({ words }: Experiment, error: unknown): boolean {
  const hadNothingToUndo =
    error instanceof BladeFailed && /record not found|handle of zero|No such file/.test(error.message);
  return words[0] === 'network' && !hadNothingToUndo;
}

export async function destroy(experiment: Experiment): Promise<void> {
  const started = withDescendants(processesOf(experiment));
  // A container that has stopped took the experiment with it, and its process id may be another process's by now.
  if (isInReach(experiment.container)) {
    await callBlade(experiment.blade, ['destroy', experiment.uid]).catch((error: unknown) => {
      if (leavesSomething(experiment, error)) throw error;
    });
  }
  // blade leaves its workers' children running, and the shell that sleeps until the timeout.
  signalAll(started, 'SIGKILL');
  await untilGone(started);
  rmSync(recordOf(experiment), { force: true });
}

/** Destroys what a run has on record. Its containers are removed next, which undoes whatever fails here. */
export async function destroyRecorded(workspaceFolder: string): Promise<void> {
  const records = join(workspaceFolder, RECORDS_FOLDER);
  for (const name of existsSync(records) ? readdirSync(records) : []) {
    if (!name.endsWith('.json')) continue;
    const experiment = JSON.parse(readFileSync(join(records, name), 'utf8')) as Experiment;
    await destroy(experiment).catch(() => undefined);
  }
}
