/** The files that a command leaves in `--out`. Each line is written at once, so that a kill loses nothing that came before. */
import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { EnvironmentError, InputError, messageOf } from '../../model/errors.ts';

/** Covers `result.json` and the JSON and JSON Lines files beside it. */
export const FORMAT_VERSION = 1;

/** Holds the round's fault-free control, if that did not pass. */
export const CONTROL_FOLDER = 'control';

/** What the oracles need beyond the trace and the history. */
export const OBSERVATIONS_FILE = 'observations.json';
export const DESCRIPTIONS_FILE = 'descriptions.json';

/** The copy of a live cluster's data that the rounds start from. */
export const LIVE_DATA_FOLDER = 'live-data';

/** A campaign's settings, and its line for each round. */
export const SETTINGS_FILE = 'campaign.json';
export const JOURNAL_FILE = 'rounds.jsonl';

/** Starts the names of the folders in `rounds/` whose rounds are under way. */
export const SCRATCH_PREFIX = 'running-';

export const REPORT_FILE = 'report.html';

/** So that a forgotten `up` does not fill the disk. */
const LARGEST_FILE_BYTES = 64 * 2 ** 30;

const NAMES_OF_A_ROUND = [
  'result.json',
  'trace.jsonl',
  'history.jsonl',
  OBSERVATIONS_FILE,
  DESCRIPTIONS_FILE,
  'logs',
  CONTROL_FOLDER,
];
const OUR_NAMES = [
  ...NAMES_OF_A_ROUND,
  SETTINGS_FILE,
  JOURNAL_FILE,
  'rounds',
  'findings',
  LIVE_DATA_FOLDER,
  REPORT_FILE,
];

export function roundName(round: number): string {
  return String(round).padStart(4, '0');
}

/** Refuses a folder in which anything would be overwritten. */
export function checkUnused(path: string): void {
  if (existsSync(path) && !statSync(path).isDirectory()) {
    throw new InputError(`--out: ${path} is not a folder`);
  }
  const taken = OUR_NAMES.find((name) => existsSync(join(path, name)));
  if (taken !== undefined) {
    throw new InputError(`--out: ${join(path, taken)} exists and would be overwritten; name another folder`);
  }
}

export class RunFolder {
  readonly #open = new Map<string, { readonly descriptor: number; bytes: number }>();

  constructor(
    readonly path: string,
    private readonly mostBytes = LARGEST_FILE_BYTES,
  ) {
    this.fill('.', () => mkdirSync(path, { recursive: true }));
  }

  /** Adds all of the text or none, so that a full disk leaves no half line. */
  append(name: string, text: string | Uint8Array): void {
    this.fill(name, (path) => {
      let file = this.#open.get(name);
      if (file === undefined) {
        mkdirSync(dirname(path), { recursive: true });
        const descriptor = openSync(path, 'a');
        this.#open.set(name, (file = { descriptor, bytes: fstatSync(descriptor).size }));
      }
      const bytes = file.bytes + Buffer.byteLength(text);
      if (bytes > this.mostBytes) {
        throw new Error(`it has reached the limit of ${this.mostBytes / 2 ** 30} GiB`);
      }
      try {
        appendFileSync(file.descriptor, text);
      } catch (error) {
        ftruncateSync(file.descriptor, file.bytes);
        throw error;
      }
      file.bytes = bytes;
    });
  }

  appendJson(name: string, records: readonly object[]): void {
    this.append(name, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  }

  /** Writes a file whole or not at all, and returns its path. */
  write(name: string, text: string): string {
    this.fill(name, (path) => {
      mkdirSync(dirname(path), { recursive: true });
      try {
        writeFileSync(`${path}.part`, text);
        renameSync(`${path}.part`, path);
      } finally {
        rmSync(`${path}.part`, { force: true });
      }
    });
    return join(this.path, name);
  }

  writeResult(result: object): void {
    this.write('result.json', `${JSON.stringify({ version: FORMAT_VERSION, ...result }, null, 2)}\n`);
  }

  pathOfRound(round: number | string): string {
    return join(this.path, 'rounds', typeof round === 'number' ? roundName(round) : round);
  }

  /** Renames a folder in `rounds/`, in place of any that had that name. */
  moveRound(from: string, to: string): void {
    this.fill('rounds', () => {
      rmSync(this.pathOfRound(to), { recursive: true, force: true });
      renameSync(this.pathOfRound(from), this.pathOfRound(to));
    });
  }

  /** Moves the round that was just run here into `rounds/`, and returns its new path. */
  archiveRound(round: number): string {
    const archive = this.pathOfRound(round);
    this.fill('rounds', () => mkdirSync(archive, { recursive: true }));
    for (const name of NAMES_OF_A_ROUND) {
      this.fill(name, (path) => existsSync(path) && renameSync(path, join(archive, name)));
    }
    return archive;
  }

  close(): void {
    for (const { descriptor } of this.#open.values()) closeSync(descriptor);
    this.#open.clear();
  }

  /** Lets `write` make a file or folder in its own way. A failure names the path. */
  fill(name: string, write: (path: string) => unknown): void {
    const path = join(this.path, name);
    try {
      write(path);
    } catch (error) {
      throw new EnvironmentError(`cannot write ${path}: ${messageOf(error)}`);
    }
  }
}
