/** A JUnit file that is whole at every moment, and passes only once its command has. */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { RunFolder } from '../../campaign/store/run-folder.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import type { Verdict } from '../../model/records/finding.ts';
import type { Event } from '../events.ts';
import { describeEvent } from '../text/describe.ts';
import { caseOf, casesOf } from './cases.ts';
import { formatJunit, type TestCase, type TimedCase } from './xml.ts';

/** Stands in the file until the command ends, so that a kill leaves neither a pass nor an earlier run's results. */
const UNFINISHED: TimedCase = {
  ...caseOf('command', 'command', { verdict: 'unknown', reason: 'conan-proxy did not finish' }, []),
  durationMs: 0,
};

export class JunitFile {
  readonly #done: TimedCase[] = [];
  /** The most telling round so far. It is a case of its own unless a replay claims it. */
  #round: TestCase | undefined;
  #caseBegan = performance.now();

  constructor(private readonly path: string) {
    try {
      checkReplaceable(path);
      this.#write([UNFINISHED]);
    } catch (error) {
      throw new InputError(`--junit: ${messageOf(error)}`);
    }
  }

  add(event: Event): void {
    if (event.kind === 'result' && this.#round?.verdict !== 'fail') {
      this.#round = caseOf('run', 'round', event, describeEvent(event));
    }
    const cases = casesOf(event, this.#round);
    if (event.kind === 'replay') this.#round = undefined;
    if (cases.length === 0) return;
    this.#take(cases);
    this.#write([...this.#done, UNFINISHED]);
  }

  /** Where no case shows how the command ended, that becomes a case of its own. */
  end(outcome: { readonly verdict: Verdict; readonly reason?: string }): void {
    if (this.#round) this.#take([this.#round]);
    const isShown = this.#done.some(({ verdict }) => verdict === outcome.verdict);
    if (!isShown) this.#take([caseOf('command', 'command', outcome, [outcome.reason ?? outcome.verdict])]);
    this.#write(this.#done);
  }

  #take(cases: readonly TestCase[]): void {
    for (const each of cases) {
      const now = performance.now();
      this.#done.push({ ...each, durationMs: now - this.#caseBegan });
      this.#caseBegan = now;
    }
  }

  #write(cases: readonly TimedCase[]): void {
    new RunFolder(dirname(this.path)).write(basename(this.path), formatJunit(cases));
  }
}

/** With the flag's own value forgotten, `--junit finding.yml` would cost the finding. */
function checkReplaceable(path: string): void {
  if (!existsSync(path)) return;
  if (!statSync(path).isFile()) throw new Error(`${path} is not an ordinary file`);
  const start = readFileSync(path).toString('utf8', 0, 1000);
  if (start !== '' && !start.includes('<testsuite')) {
    throw new Error(`${path} is no JUnit file, and would be overwritten`);
  }
}
