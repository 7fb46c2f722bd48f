// Real traffic of etcd 3.4.23, against decodes that were made without this codec.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { cli } from '../../support/cli.ts';
import { feed, forwarded, SEEDED, splittings, warningsIn } from '../../support/codecs.ts';
import { parseJsonLines, readJsonLines, ROOT } from '../../support/files.ts';

const FOLDER = join(ROOT, 'test/fixtures/etcd-3.4');
const NAMES = readdirSync(FOLDER).flatMap((file) => /(.*)\.request\.bin/.exec(file)?.[1] ?? []);

/** The expected lines leave out the hint of a rejection. */
function asExpected({ type, term, entries, fields }) {
  return { ...fields, rejectHint: undefined, type, term: String(term), entries };
}

function linesOf(pieces) {
  return pieces.flatMap(({ kind, message }) => {
    if (kind === 'message') return [asExpected({ ...message, entries: message.entries.length })];
    return kind === 'keepalive' ? [{ frame: 'link-heartbeat' }] : [];
  });
}

test('all 33 connections are here', () => expect(NAMES).toHaveLength(33));

test.for(NAMES)('%s decodes as expected and passes unchanged, however it is split', (name) => {
  const [request, response] = ['request', 'response'].map((side) =>
    readFileSync(join(FOLDER, `${name}.${side}.bin`)),
  );
  const expected = readJsonLines(FOLDER, `${name}.expected.jsonl`);
  const holds = (lengths) => {
    const { dialer, listener } = etcdCodec.open();
    const [sent, answered] = [feed(dialer, request, lengths), feed(listener, response, lengths)];
    expect(warningsIn([...sent, ...answered])).toEqual([]);
    expect(linesOf([...sent, ...answered])).toEqual(expected);
    expect(forwarded(sent).equals(request)).toBe(true);
    expect(forwarded(answered).equals(response)).toBe(true);
  };
  fc.assert(fc.property(splittings, holds), { ...SEEDED, numRuns: 25, examples: [[[1]], [[Infinity]]] });
});

const decode = (name, ...flags) =>
  cli(
    [
      'decode',
      '--codec',
      'etcd',
      '--dialer',
      `${name}.request.bin`,
      '--listener',
      `${name}.response.bin`,
      ...flags,
    ],
    { cwd: FOLDER },
  );

test.for(['02-msgappv2-n2-dials-n3', '27-snapshot-n2-dials-n4'])(
  'the decode command prints %s',
  async (name) => {
    const { status, stdout } = await decode(name);
    const expected = readJsonLines(FOLDER, `${name}.expected.jsonl`).filter(
      ({ frame }) => frame !== 'link-heartbeat',
    );
    expect(parseJsonLines(stdout).map(asExpected)).toEqual(expected);
    expect(stdout).not.toContain('"data"');
    expect(status).toBe(0);
  },
);

test('decode prints payloads when asked', async () => {
  const { stdout } = await decode('20-pipeline-n2-dials-n4', '--payloads');
  expect(Buffer.from(parseJsonLines(stdout)[0].log[0].data, 'base64').toString()).toContain('peerURLs');
});

test('decode refuses files that were swapped', async () => {
  const name = '02-msgappv2-n2-dials-n3';
  const { status, stderr } = await decode(name, '--dialer', `${name}.response.bin`);
  expect(stderr).toContain(`${name}.response.bin: cannot be read further as etcd traffic from the dialer`);
  expect(status).toBe(2);
});
