/** Test cases as JUnit XML, in the elements that CI services have in common. */
import type { Verdict } from '../../model/records/finding.ts';
import { printable } from '../terminal.ts';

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

function escaped(text: string): string {
  return printable(text)
    .replace(FORBIDDEN, (character) => `\\u${character.charCodeAt(0).toString(16)}`)
    .replace(/[&<>"]/g, referenceTo);
}

function referenceTo(character: string): string {
  return `&#${character.charCodeAt(0)};`;
}

function attributes(values: Readonly<Record<string, string | number | undefined>>): string {
  return Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${escaped(String(value)).replace(/[\n\t]/g, referenceTo)}"`)
    .join('');
}

function inSeconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}

function formatCase({ group, name, verdict, message, type, lines, durationMs }: TimedCase): string[] {
  const element = ELEMENTS[verdict];
  const why = verdict === 'pass' ? '' : attributes({ message, type });
  return [
    `    <testcase${attributes({ classname: `${SUITE}.${group}`, name, time: inSeconds(durationMs) })}>`,
    `      <${element}${why}>${escaped(lines.join('\n'))}</${element}>`,
    '    </testcase>',
  ];
}

export function formatJunit(cases: readonly TimedCase[]): string {
  const totals = attributes({
    name: SUITE,
    tests: cases.length,
    failures: cases.filter(({ verdict }) => verdict === 'fail').length,
    errors: cases.filter(({ verdict }) => verdict === 'unknown').length,
    time: inSeconds(cases.reduce((sum, { durationMs }) => sum + durationMs, 0)),
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${totals}>`,
    `  <testsuite${totals}>`,
    ...cases.flatMap(formatCase),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}
