/** The codec against recorded Consul traffic, whose expected records come from an independent msgpack decoder. */
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Piece } from '../../../codecs/codec.ts';
import { consulCodec } from '../../../codecs/hashicorp/index.ts';
import type { Message } from '../../../model/message.ts';
import { cli } from '../../support/cli.ts';
import { feed, forwarded, messagesIn, SEEDED, splittings, warningsIn } from '../../support/codecs.ts';
import { parseJsonLines, readJsonLines, ROOT } from '../../support/files.ts';

const FOLDER = join(ROOT, 'test/fixtures/consul-1.7');
const CONNECTIONS = readdirSync(FOLDER).flatMap((name) => /^(.*)\.c2s\.bin$/.exec(name)?.[1] ?? []);
const SUFFIXES = { dialer: 'c2s', listener: 's2c' };

/** A message in the words of the expected records. */
function recordOf({ type, term, class: kind, sender, entries, fields }: Message) {
  const { granted, success = granted, error = '', ...rest } = fields;
  const common = { rpc: type.replace(/Response$/, ''), term: String(term), ...rest };
  if (type.endsWith('Response')) return { kind: 'response', ...common, success, error };
  return {
    kind: 'request',
    ...common,
    leader: sender,
    candidate: sender,
    heartbeat: kind === 'heartbeat',
    entries: entries.length,
    firstIndex: String(entries[0]?.index),
    lastIndex: String(entries.at(-1)?.index),
    dataBytes: entries.reduce((sum, { data }) => sum + data.length, 0),
  };
}

function recordsOf(pieces: Piece[]) {
  let end = 0;
  return pieces.flatMap((piece) => {
    end += piece.size;
    if (piece.kind !== 'message') return [];
    return { offset: end - piece.size, length: piece.size, ...recordOf(piece.message) };
  });
}

function expectedRecords(name: string) {
  const notOnTheWire = ['seq', 'ms', 'entryTypes'];
  return readJsonLines(FOLDER, `${name}.jsonl`)
    .filter(({ kind }) => kind === 'request' || kind === 'response')
    .map((record) =>
      Object.fromEntries(Object.entries(record).filter(([key]) => !notOnTheWire.includes(key))),
    );
}

function decode(connection: string, lengths?: number[]) {
  const decoders = consulCodec.open();
  return (['dialer', 'listener'] as const).map((side) => {
    const name = `${connection}.${SUFFIXES[side]}`;
    const bytes = readFileSync(join(FOLDER, `${name}.bin`));
    return { name, bytes, pieces: feed(decoders[side], bytes, lengths) };
  });
}

test('the fixtures are all there', () => expect(CONNECTIONS).toHaveLength(18));

test.for(CONNECTIONS)('%s decodes as expected and passes unchanged, however it is split', (connection) => {
  const property = fc.property(splittings, (lengths) => {
    for (const { name, bytes, pieces } of decode(connection, lengths)) {
      expect(recordsOf(pieces)).toMatchObject(expectedRecords(name));
      expect(warningsIn(pieces)).toEqual([]);
      expect(forwarded(pieces).equals(bytes)).toBe(true);
    }
  });
  fc.assert(property, { ...SEEDED, numRuns: 12, examples: [[[1]], [[Infinity]]] });
});

test('a snapshot body streams behind its message and ends at its last byte', () => {
  const [{ pieces }] = decode('014-n1-n3', [1000]);
  const expected = readJsonLines(FOLDER, '014-n1-n3.c2s.jsonl').at(-1);
  const body = pieces.slice(pieces.findIndex(({ kind }) => kind === 'message') + 1);
  expect(hash('sha256', forwarded(body))).toBe(expected.sha256);
  expect(Math.max(...body.map(({ size }) => size))).toBeLessThanOrEqual(1000);
  expect(body.filter((piece) => 'endsBody' in piece)).toEqual([body.at(-1)]);
  expect(messagesIn(pieces)[0].fields.bodyBytes).toBe(expected.length);
});

test('each pipelined response takes the class of its own request', () => {
  const [requests, responses] = decode('010-n1-n3').map(({ pieces }) => messagesIn(pieces));
  const replies = requests.slice(0, responses.length).map((request) => `${request.class}-reply`);
  expect(responses.map((response) => response.class)).toEqual(replies);
  expect(replies).toEqual(expect.arrayContaining(['vote-reply', 'append-reply', 'empty-append-reply']));
});

test('the decode command reads a Consul connection', async () => {
  const file = (suffix: string) => join(FOLDER, `019-n3-n2.${suffix}.bin`);
  const flags = ['--codec', 'consul', '--dialer', file('c2s'), '--listener', file('s2c'), '--json'];
  const { status, stdout } = await cli(['decode', ...flags]);
  expect(status).toBe(0);
  expect(parseJsonLines(stdout)).toMatchObject([
    { from: '127.0.2.3:8300', message: 'vote', term: '3' },
    { to: '127.0.2.3:8300', message: 'vote-reply', term: '2', fields: { granted: false } },
  ]);
});
