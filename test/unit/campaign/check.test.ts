/** `check`, through the built command. Saved rounds are made by the code that concludes a real one. */
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkFile } from '../../../campaign/store/checking.ts';
import { conclude } from '../../../campaign/round/conclusion.ts';
import type { RunRecord } from '../../../campaign/round/run-record.ts';
import { RunFolder } from '../../../campaign/store/run-folder.ts';
import { readRound } from '../../../campaign/store/saved-round.ts';
import { TraceDigest } from '../../../checker/trace-digest.ts';
import { allInvariants } from '../../../protocols/index.ts';
import { BUILT_IN_WORKLOADS } from '../../../workloads/workload-set.ts';
import { cli } from '../../support/cli.ts';
import { folderWith, readJsonLines, ROOT } from '../../support/files.ts';
import { hardHistory, inTurn } from '../../support/histories.ts';

const LEGAL = inTurn(['write', 1], ['read', 1]);
const STALE = inTurn(['write', 1], ['write', 2], ['read', 1]);
const FORMATS = join(ROOT, 'test/fixtures/formats');

const textOf = (history: object[]) => history.map((line) => `${JSON.stringify(line)}\n`).join('');
const fileWith = (content: string | Buffer) => join(folderWith({ 'h.jsonl': content }), 'h.jsonl');

describe('the command', () => {
  test('passes a legal history, and counts what it left out', async () => {
    const others = inTurn(['read', null, { type: 'info' }], ['write', 5, { type: 'fail' }]);
    const nemesis = { process: 'nemesis', type: 'info', f: 'start' };
    expect(await cli(['check', fileWith(textOf([...LEGAL, ...others, nemesis]))])).toMatchObject({
      status: 0,
      stdout:
        'pass: 2 operations on 1 key\n' +
        '  not judged for linearizability: 1 read with no answer, 1 failed with no effect, 1 with f "start"\n',
    });
  });

  test('names the lines, nodes and times of a stale read', async () => {
    const file = fileWith(textOf(STALE.map((line, index) => ({ ...line, node: 'n2', ms: index * 10 }))));
    const { status, stdout } = await cli(['check', file]);
    expect(status).toBe(1);
    expect(stdout).toContain('stale read: the read on n2 (line 5) returned 1');
    expect(stdout).toMatch(/lines 3-4 +0.0200 s to 0.0300 s +process 1 on n2 +write of 2 +ok/);
  });

  test('gives unknown when the time runs out', async () => {
    const { status, stdout } = await cli([
      'check',
      fileWith(textOf(hardHistory())),
      '--time-limit',
      '50ms',
      '--json',
    ]);
    expect(status).toBe(3);
    expect(JSON.parse(stdout)).toMatchObject({
      kind: 'check',
      verdict: 'unknown',
      reason: expect.stringContaining('out of time'),
    });
  });

  test('refuses a file that is not there', async () => {
    expect(await cli(['check', 'none.jsonl'])).toMatchObject({
      status: 2,
      stderr: 'error: none.jsonl: no such file\n',
    });
  });

  test('stops in mid-search when the signal aborts', async () => {
    const { check } = await import(join(ROOT, 'dist/api/index.js'));
    const result = await check({ file: fileWith(textOf(hardHistory())), signal: AbortSignal.timeout(1500) });
    expect(result).toMatchObject({ verdict: 'unknown', reason: 'interrupted' });
  });
});

describe('a history file', () => {
  const stale = textOf(STALE);

  test.each([
    ['a BOM and CRLF', `\ufeff${stale.replaceAll('\n', '\r\n')}`, 5],
    ['CR', stale.replaceAll('\n', '\r'), 5],
    ['blank lines, and no last newline', `\n \n${stale.trim()}`, 7],
    ['UTF-16', Buffer.from(`\ufeff${stale}`, 'utf16le'), 5],
    ['a CRLF across two chunks', `${' '.repeat(65_535)}\r\n${stale}`, 6],
  ])('may have %s', async (_, content, line) => {
    const { findings } = await checkFile(fileWith(content), {});
    expect(findings[0]?.summary).toContain(`the read (line ${line})`);
  });

  test('may not have a line that would fill the memory', async () => {
    const file = fileWith(`\n${'x'.repeat(65 * 2 ** 20)}`);
    await expect(checkFile(file, {})).rejects.toThrow(`${file}:2: the line is longer than 64 MiB`);
  });

  test('keeps integers beyond 2^53 apart', async () => {
    const withRead = (digits: string) =>
      fileWith(
        textOf(inTurn(['write', 'W'], ['read', 'R']))
          .replaceAll('"W"', '9007199254740993')
          .replaceAll('"R"', digits),
      );
    expect((await checkFile(withRead('9007199254740993'), {})).verdict).toBe('pass');
    expect((await checkFile(withRead('9007199254740992'), {})).verdict).toBe('fail');
  });

  test.each([
    ['no line', [], 'nothing to judge'],
    [
      'only unknown outcomes',
      inTurn(['write', 1, { type: 'info' }], ['read', null, { type: 'info' }]),
      'nothing to judge',
    ],
    ['writes that nobody reads', inTurn(['write', 1], ['append', 2]), 'nothing to judge'],
    ['an f that is not known', [...LEGAL, ...inTurn(['get', 7])], '1 with f "get"'],
    [
      'a level that is not known',
      [...LEGAL, ...inTurn(['read', 7, { level: 'quorum' }])],
      '1 read at the level "quorum"',
    ],
  ])('with %s does not pass', async (_, history, cause) => {
    expect(await checkFile(fileWith(textOf(history)), {})).toMatchObject({
      verdict: 'unknown',
      reason: expect.stringContaining(cause),
    });
  });

  test.each(['Linearizable', 'STRONG', ':linearizable', 'linearisable '])(
    'has its reads at "%s" judged',
    async (level) => {
      const history = inTurn(['write', 1], ['read', 7, { level }]);
      expect((await checkFile(fileWith(textOf(history)), {})).verdict).toBe('fail');
    },
  );

  test.each([
    ['{"process":1,', 'not one JSON value a line'],
    ['[]', 'expected one event a line'],
    ['{"type":"invoke","f":"read"}', 'process: is missing'],
    ['{"process":2,"type":"invok","f":"read"}', 'unknown type "invok"; did you mean "invoke"?'],
    ['{"process":2,"type":"invoke","f":"write"}', 'value: is missing'],
    ['{"process":2,"type":"invoke","f":"cas","value":1}', 'value: expected [expected, new] for a cas'],
    ['{"process":2,"type":"ok","f":"write"}', '"ok" ends nothing: process 2 has no open operation'],
    [
      '{"process":1,"type":"ok","f":"write","key":"j"}',
      '"ok" ends nothing: process 1 invoked another f or key on line 1',
    ],
    ['{"process":1,"type":"invoke","f":"read"}', 'process 1 invokes again'],
  ])('is refused at the line %s', async (line, cause) => {
    const file = fileWith(`${textOf(LEGAL.slice(0, 1))}\n${line}\n`);
    await expect(checkFile(file, {})).rejects.toThrow(`${file}:3: ${cause}`);
  });
});

describe('a saved round', () => {
  function saved(seen: object, harnessError?: string) {
    const trace = readJsonLines(FORMATS, 'v1/run/trace.jsonl');
    const folder = new RunFolder(
      folderWith({ 'trace.jsonl': textOf(trace), 'history.jsonl': textOf(LEGAL) }),
    );
    const digest = new TraceDigest(allInvariants());
    for (const record of trace) digest.add(record);
    const observations = { ...digest.observations(), crashes: [], history: LEGAL, ...seen };
    return {
      out: folder.path,
      result: conclude(
        { observations, harnessError, folder, tally: {} } as unknown as RunRecord,
        BUILT_IN_WORKLOADS,
      ),
    };
  }
  const crashes = [{ node: 'n1', exitCode: 2, output: [] }];
  const recovery = { committed: true, waitedMs: 5, replicas: [{ node: 'n1', values: {} }] };

  test('keeps the churn that it failed on, under the keys of version 1', async () => {
    const churn = [{ kind: 'elections', lastedMs: 9000, signs: 40, latest: [] }];
    const { out } = saved({ hadFaults: true, recovery: { ...recovery, churn } });
    const stored = JSON.parse(readFileSync(join(out, 'observations.json'), 'utf8'));
    expect(stored.aftermath.unrest).toEqual(churn);
    const { findings } = await checkFile(out, {});
    expect(findings.map(({ check }) => check)).toContain('endless-elections');
  });

  test.each([
    ['passed', {}, undefined, 'pass'],
    ['crashed', { crashes }, undefined, 'fail'],
    ['lost a write', { recovery }, undefined, 'fail'],
    ['was interrupted', {}, 'interrupted', 'unknown'],
    ['crashed and was interrupted', { crashes }, 'interrupted', 'fail'],
    ['could not be judged', { crashes }, 'the proxy stopped', 'unknown'],
  ])('that %s is judged as at the time', async (_, seen, harnessError, verdict) => {
    const { out, result } = saved(seen, harnessError);
    const again = await checkFile(join(out, 'result.json'), {});
    expect(again).toMatchObject({
      verdict,
      findings: result.findings,
      round: { isWhole: true, savedVerdict: verdict },
    });

    rmSync(join(out, 'observations.json'));
    expect((await checkFile(out, {})).verdict).toBe(verdict === 'pass' ? 'pass' : 'unknown');
    rmSync(join(out, 'result.json'));
    expect((await checkFile(out, {})).verdict).toBe('unknown');
  });

  test('does not pass once its trace is cut short or empty', async () => {
    const { out } = saved({});
    const path = join(out, 'trace.jsonl');
    writeFileSync(
      path,
      textOf(
        readJsonLines(path)
          .filter(({ kind }) => kind === 'message')
          .slice(0, 1),
      ),
    );
    expect(await checkFile(out, {})).toMatchObject({
      verdict: 'unknown',
      reason: expect.stringMatching(/has 1 messages, but/),
    });
    writeFileSync(path, '');
    rmSync(join(out, 'observations.json'));
    expect(await checkFile(out, {})).toMatchObject({
      verdict: 'unknown',
      reason: 'the trace has no message',
    });
  });

  test('keeps whatever else was observed', async () => {
    expect((await readRound(saved({ novelty: [1] }).out)).observations).toMatchObject({ novelty: [1] });
  });

  test('of version 1 is judged on what it has, and the output says so', async () => {
    const { status, stdout } = await cli(['check', join(FORMATS, 'v1/run')]);
    expect([status, stdout]).toEqual([0, expect.stringContaining('judged on its trace and history only')]);

    const out = folderWith();
    cpSync(join(FORMATS, 'v1/run'), out, { recursive: true });
    cpSync(join(FORMATS, 'v1/observations.json'), join(out, 'observations.json'));
    expect((await checkFile(out, {})).findings).toMatchObject([{ check: 'panic' }]);
  });

  test('is refused if it is newer, cut short, or a whole campaign', async () => {
    const { out } = saved({});
    writeFileSync(join(out, 'history.jsonl'), textOf(LEGAL.slice(0, 2)));
    await expect(checkFile(out, {})).rejects.toThrow('has 2 lines, but the round wrote 4');
    const path = join(out, 'observations.json');
    writeFileSync(path, readFileSync(path, 'utf8').replace('"version":1', '"version":2'));
    await expect(checkFile(out, {})).rejects.toThrow('reads only version 1');
    await expect(checkFile(join(FORMATS, 'v1/campaign'), {})).rejects.toThrow('is not a saved round');
  });
});
