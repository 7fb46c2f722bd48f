/** Test cases as JUnit XML, in the elements that CI services have in common. */
import { create } from 'xmlbuilder2';
import type { Verdict } from '../../model/records/finding.ts';
import { printable } from '../printable.ts';

export interface TestCase {
  /** The kind of work, such as `replay`. */
  readonly group: string;
  readonly name: string;
  readonly verdict: Verdict;
  /** One line on why it did not pass. */
  readonly message?: string;
  /** The rule that was broken. */
  readonly type?: string;
  /** What the terminal showed of it. */
  readonly lines: readonly string[];
}

export interface TimedCase extends TestCase {
  readonly durationMs: number;
}

const SUITE = 'conan-proxy';

/** An unknown verdict is an error and not a skip, since it fails the command too. */
const ELEMENTS = { pass: 'system-out', fail: 'failure', unknown: 'error' } as const;

/** Beside the controls, what XML allows not even as a character reference. */
const FORBIDDEN = /[\p{Surrogate}\ufffe\uffff]/gu;

/** xmlbuilder2 passes controls through, and takes text such as `&amp;` to be escaped already. */
function asText(text: string): string {
  return printable(text)
    .replace(FORBIDDEN, (character) => `\\u${character.charCodeAt(0).toString(16)}`)
    .replaceAll('&', '&amp;');
}

function inSeconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}

export function formatJunit(cases: readonly TimedCase[]): string {
  const totals = {
    name: SUITE,
    tests: cases.length,
    failures: cases.filter(({ verdict }) => verdict === 'fail').length,
    errors: cases.filter(({ verdict }) => verdict === 'unknown').length,
    time: inSeconds(cases.reduce((sum, { durationMs }) => sum + durationMs, 0)),
  };
  const suite = create({ encoding: 'UTF-8' }).ele('testsuites', totals).ele('testsuite', totals);
  for (const { group, name, verdict, message, type, lines, durationMs } of cases) {
    const why = { message: message && asText(message), type: type && asText(type) };
    suite
      .ele('testcase', { classname: `${SUITE}.${group}`, name: asText(name), time: inSeconds(durationMs) })
      .ele(ELEMENTS[verdict], verdict === 'pass' ? {} : why)
      .txt(asText(lines.join('\n')));
  }
  return `${suite.end({ prettyPrint: true })}\n`;
}
