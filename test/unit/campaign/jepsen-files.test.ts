/** `check` on Jepsen's own files. One history, written in each form, must give one result. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkFile } from '../../../campaign/store/checking.ts';
import { cli } from '../../support/cli.ts';
import { folderWith } from '../../support/files.ts';
import { inTurn } from '../../support/histories.ts';

const fileWith = (content: string | Buffer) => join(folderWith({ history: content }), 'history');
const check = (content: string | Buffer) => checkFile(fileWith(content), {});

/** Each operation is an f, its value, and the value and type of its ending if those differ. */
const rowsOf = (...operations: string[][]) =>
  operations.flatMap(([f, value, answer = value, type = 'ok']) => [
    ['0', ':invoke', `:${f}`, value],
    ['0', `:${type}`, `:${f}`, answer],
  ]);

const mapOf = ([process, type, f, value]) => `{:process ${process}, :type ${type}, :f ${f}, :value ${value}}`;
const lines = (rows, write) => rows.map((row) => `${write(row)}\n`).join('');
const edn = (rows) => lines(rows, mapOf);
const text = (rows) => lines(rows, (row) => row.join('\t'));
const logWith = (prefix) => (rows) =>
  `${prefix}Setting up [n1 "\n\tat jepsen.core$run.invoke\n${lines(rows, (row) => prefix + row.join('\t'))}`;

const FORMS = Object.entries({
  'a map a line': edn,
  'one vector with comments': (rows) => `; a "comment {\n[${lines(rows, (row) => `${mapOf(row)} ; }`)}]`,
  'one list': (rows) => `(\n${edn(rows)})`,
  'one line': (rows) => `[${rows.map(mapOf).join(' ')}]`,
  'maps over several lines': (rows) => edn(rows).replaceAll(', :', ';\n:'),
  records: (rows) => lines(rows, (row) => `#jepsen.history.Op${mapOf(row)}`),
  'maps that are commented out': (rows) => lines(rows, (row) => `#_${mapOf(row)} ${mapOf(row)}`),
  'EDN in UTF-16 with CRLF': (rows) => Buffer.from(`\ufeff${edn(rows).replaceAll('\n', '\r\n')}`, 'utf16le'),
  'history.txt': text,
  'history.txt with spaces': (rows) => text(rows).replaceAll('\t', '   '),
  'jepsen.log': logWith('2026-01-01 00:00:01,000{GMT}\tINFO\t[jepsen worker 0] jepsen.print: '),
  'history.txt with no-break spaces': (rows) => text(rows).replaceAll('[7 ', '[7\u00a0'),
  'a log in colour': logWith('\x1b[34mINFO\x1b[0m \x1b[36mjepsen.util\x1b[0m - '),
  'an old log': logWith('INFO  jepsen.util - '),
  'an old console': logWith('INFO [2017-03-30 22:08:32,466] jepsen worker 0 - jepsen.util '),
});

describe.for(FORMS)('as %s', ([, write]) => {
  const nemesis = [':nemesis', ':info', ':start', '[:isolated {"n1" #{"n2" "n3"}}]'];
  const ofKeys = (read: string) => [
    nemesis,
    ...rowsOf(
      ['write', '[7 1]'],
      ['cas', '[7 [1 2]]'],
      ['write', '[8 3]'],
      ['cas', '[8 [0 1]]', ':timed-out', 'info'],
    ),
    ...rowsOf(['read', '[7 nil]', `[7 ${read}]`]).map(([, ...rest]) => ['1', ...rest]),
  ];

  test('independent keys are judged apart', async () => {
    expect(await check(write(ofKeys('2')))).toMatchObject({
      verdict: 'pass',
      history: { operations: 5, keys: 2, leftOut: { 'with f "start"': 1 } },
    });
    expect((await check(write(ofKeys('1')))).findings).toMatchObject([
      { summary: expect.stringMatching(/^key 7: stale read: .* returned 1, although the cas from 1 to 2/) },
    ]);
  });

  test.for([
    ['9007199254740993', '9007199254740993N', '9007199254740992'],
    ['#{1 2}', '#{2 1}', '#{1 3}'],
    ['{:a 1, [2] "; }"}', '{[2] "; }", :a 1}', '{:a 1, [3] "; }"}'],
  ])('a register that holds %s also holds %s, and not %s', async ([written, same, other]) => {
    const verdictOn = async (read) =>
      (await check(write(rowsOf(['write', written], ['read', 'nil', read])))).verdict;
    expect([await verdictOn(same), await verdictOn(other)]).toEqual(['pass', 'fail']);
  });
});

test("a finding names the file's own lines and times, and says how values were read", async () => {
  const rows = rowsOf(['write', '[7 1]'], ['write', '[7 2]'], ['read', '[7 nil]', '[7 1]']);
  const timed = rows.map((row, index) => mapOf(row).replace('{', `{:time ${index}000000000,\n`));
  const { status, stdout } = await cli(['check', fileWith(`; a comment\n[${timed.join('\n')}]`)]);
  expect(stdout).toMatch(/lines 10-12 +4.0000 s to 5.0000 s +process 0 +read of 1/);
  expect([status, stdout]).toEqual([
    1,
    expect.stringContaining("each value was read as Jepsen's [key value]"),
  ]);
});

test('events that share a line keep their order, and are named by it', async () => {
  const rows = rowsOf(['write', '1'], ['write', '2'], ['read', 'nil', '1']);
  expect(await check(rows.map(mapOf).join(' '))).toMatchObject({
    findings: [{ summary: expect.stringContaining('the read (line 5)') }],
    history: { notes: [expect.stringContaining('the Nth event')] },
  });
});

describe('a cas that fails', () => {
  const failing = (answer: string, times = 1) =>
    text(
      rowsOf(['write', '1'], ...Array(times).fill(['cas', '[1 2]', answer, 'fail']), ['read', 'nil', '1']),
    );

  test.for([
    ['with no error had no effect, however often', failing('[1 2]', 12), 'pass'],
    ['with a mismatch found another value', failing('[1 2]\t:mismatch'), 'fail'],
    ['always, with an error, was not tested', failing('[1 2]\t:no-leader', 12), 'unknown'],
    ['may have an error of several lines', failing('[1 2]\tERROR: [lost "\n  Hint: retry'), 'pass'],
  ])('%s', async ([, content, verdict]) => {
    expect((await check(content)).verdict).toBe(verdict);
  });
});

describe('pairs in JSON', () => {
  const json = (invoked: unknown, read: number[], key?: string) =>
    inTurn(['write', [1, 5]], ['write', [2, 6]], ['read', read])
      .map((line) => ({
        ...line,
        key,
        ...(line.f === 'read' && line.type === 'invoke' && { value: invoked }),
      }))
      .map((line) => JSON.stringify(line))
      .join('\n');

  test.for([
    ['have keys if a read is invoked with one', json([1, null], [1, 5]), 'pass'],
    ['are values if the lines have a key', json([1, null], [1, 5], 'k'), 'fail'],
    ['pass if they do either way', json(null, [2, 6]), 'pass'],
    ['fail if they do either way', json(null, [1, 6]), 'fail'],
  ])('%s', async ([, content, verdict]) => {
    expect((await check(content)).verdict).toBe(verdict);
  });

  test('give no verdict if it depends on what was meant', async () => {
    expect(await check(json(null, [1, 5]))).toMatchObject({
      verdict: 'unknown',
      reason: expect.stringMatching(/either way: .* one register \(fail\), .* \[key value\] \(pass\)/),
      findings: [],
    });
  });
});

test.for([
  [`${edn(rowsOf(['write', '1']))}{:process 0,\n:type :invoke`, ': the map of line 3 is not closed'],
  [edn(rowsOf(['write', '[1)'])), ':1: unmatched ")"'],
  [edn(rowsOf(['write', '"a'])), ':1: a string is not closed on its line'],
  [edn(rowsOf(['read', 'nil', ''])), ':2: value: is missing'],
  [`${edn(rowsOf(['write', '1']))}oops`, ':3: expected maps such as'],
  ['[\n{\n"process": 1', ':3: expected maps such as'],
  [text(rowsOf(['read', '[7 nil]', '[7'])), ':2: a "]" is missing'],
  [`${text(rowsOf(['write', '1']))}0\t:invo`, ':3: expected a process, a type'],
  [text(rowsOf(['read', '[7 nil]', 'nil'])), ':2: value: expected [key value], since reads are invoked'],
  ['process,type,f\n1,invoke,read', ": expected one JSON event a line, or Jepsen's history.edn"],
])('%j is refused', async ([content, cause]) => {
  await expect(check(content)).rejects.toThrow(`history${cause}`);
});

test("Porcupine's Jepsen logs get their published verdicts", async (context) => {
  const folder = process.env.PORCUPINE_DIR;
  context.skip(!folder, 'needs PORCUPINE_DIR');
  const source = readFileSync(join(folder, 'porcupine_test.go'), 'utf8');
  const published = [...source.matchAll(/checkJepsen\(t, (\d+), (true|false)\)/g)];
  expect(published.length).toBeGreaterThan(100);
  for (const [, number, isLegal] of published) {
    const { verdict } = await checkFile(
      join(folder, `test_data/jepsen/etcd_${number.padStart(3, '0')}.log`),
      {},
    );
    expect([number, verdict]).toEqual([number, isLegal === 'true' ? 'pass' : 'fail']);
  }
});
