/** Recorded connections of the real library, and made-up ones for what is too rare to record. */
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import lz4 from 'lz4js';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Output, Piece, Rewrite } from '../../../codecs/codec.ts';
import { dcfCodec } from '../../../codecs/dcf/index.ts';
import type { Message } from '../../../model/message.ts';
import { cli } from '../../support/cli.ts';
import { feed, forwarded, messagesIn, SEEDED, splittings, warningsIn } from '../../support/codecs.ts';
import { DCF_CAPTURES, dcfCapture, dcfCaptures } from '../../support/dcf-captures.ts';
import { parseJsonLines } from '../../support/files.ts';

beforeAll(() => dcfCodec.prepare!());

const captures = dcfCaptures();
const read = (bytes: Buffer, lengths?: number[]) => feed(dcfCodec.open().dialer, bytes, lengths);

const GREETING = dcfCapture('plain/1to2-low-1').dialer.subarray(0, 60);
const [MORE, LAST, COMPRESSED, LOW, BATCH] = [0x01, 0x02, 0x08, 0x10, 0x20];

function frame(command: number, body: Uint8Array, { flags = 0, count = 1, serial = 0, fragment = 0 } = {}) {
  const head = Buffer.alloc(56);
  head.set([command, flags | LOW, count]);
  [1, 2, 1, 56 + body.length, serial, fragment].forEach((value, place) =>
    head.writeUInt32LE(value, 4 + 4 * place),
  );
  return Buffer.concat([head, body]);
}

const stream = (...frames: Buffer[]) => Buffer.concat([GREETING, ...frames]);
const batch = (...frames: Buffer[]) =>
  frame(4, Buffer.concat(frames), { flags: BATCH, count: frames.length });
const ack = (serial: number) => frame(4, Buffer.alloc(84), { serial });
const health = frame(2, Buffer.alloc(0));
const half = (serial: number, fragment: number) =>
  frame(3, Buffer.alloc(54), { serial, fragment, flags: fragment === 0 ? MORE : LAST });

/** A zstd frame of run-length blocks, each four bytes that stand for 128 KiB. */
function zstdOfZeros(blocks: number) {
  const block = (isLast: boolean) => [isLast ? 0x03 : 0x02, 0x00, 0x10, 0];
  const all = Array.from({ length: blocks }, (_, place) => block(place === blocks - 1));
  return Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, ...all.flat()]);
}

describe('captures', () => {
  const asLine = ({ type, sender, receiver, group, term, fields, entries }: Message) => ({
    name: type,
    src: Number(sender),
    dst: Number(receiver),
    stream: Number(group),
    serial: fields.serial,
    body: {
      ...fields,
      term: term?.toString(),
      entries: entries.map((entry) => [
        String(entry.term),
        String(entry.index),
        entry.data.length,
        crc32(entry.data),
      ]),
    },
  });

  test('all five runs are there', () => expect(captures.length).toBe(68));

  test.for(captures)(
    '$name decodes and passes unchanged, however it is split',
    ({ dialer, listener, expected }) => {
      // Payloads and an entry's type and key are not among a message's fields.
      const lines = expected.map(({ name, src, dst, stream, serial, body }) => ({
        ...{ name, src, dst, stream, serial },
        body: {
          ...Object.fromEntries(Object.entries(body).filter(([field]) => field !== 'dataCrc32')),
          entries: (body.entries ?? []).map((entry: Record<string, unknown>) => [
            entry.term,
            entry.index,
            entry.dataLength,
            entry.dataCrc32,
          ]),
        },
      }));
      const check = (lengths: number[]) => {
        const pieces = read(dialer, lengths);
        expect(warningsIn(pieces)).toEqual([]);
        expect(messagesIn(pieces).map(asLine)).toMatchObject(lines);
        expect(pieces.reduce((sum, { size }) => sum + size, 0)).toBe(dialer.length);
        expect(forwarded(pieces).equals(dialer)).toBe(true);
        const answer = feed(dcfCodec.open().listener, listener, lengths);
        expect([warningsIn(answer), forwarded(answer)]).toEqual([[], listener]);
      };
      fc.assert(fc.property(splittings, check), { ...SEEDED, numRuns: 12, examples: [[[1]], [[Infinity]]] });
    },
  );

  test('each command has its class', () => {
    const messages = captures.flatMap(({ dialer }) => messagesIn(read(dialer)));
    const classes = (keep: (message: Message) => unknown) =>
      [...new Set(messages.filter(keep).map((each) => each.class))].sort();
    expect(new Set(messages.map(({ type }) => type))).toEqual(new Set(dcfCodec.nativeTypes));
    expect(classes(({ type, entries }) => type === 'appendReq' && entries.length === 0)).toEqual([
      'empty-append',
    ]);
    expect(classes(({ entries }) => entries.length)).toEqual(['append']);
    expect(classes(({ fields }) => fields.voteFlags === 1)).toEqual(['pre-vote', 'pre-vote-reply']);
    expect(classes(({ fields }) => fields.voteFlags === 2)).toEqual(['vote', 'vote-reply']);
    expect(classes(({ type, fields }) => type === 'statusReq' && fields.role === 1)).toEqual(['heartbeat']);
    expect(classes(({ type, fields }) => type === 'statusReq' && fields.role !== 1)).toEqual(['other']);
    expect(classes(({ rejected }) => rejected)).toEqual(['append-reply', 'pre-vote-reply']);
  });

  test('the decode command reads zstd', async () => {
    const path = join(DCF_CAPTURES, 'zstd/1to2-low-1');
    const files = ['--dialer', `${path}.dialer.bin`, '--listener', `${path}.acceptor.bin`];
    const { status, stdout } = await cli(['decode', '--json', '--codec', 'dcf', ...files]);
    expect(status).toBe(0);
    expect(parseJsonLines(stdout).map(({ type, term }) => [type, term])).toEqual(
      dcfCapture('zstd/1to2-low-1').expected.map(({ name, body }) => [name, body.term]),
    );
  });
});

describe('faults', () => {
  const interleaved = stream(
    ack(1),
    half(2, 0),
    batch(ack(3), half(4, 0), health),
    batch(half(2, 1), ack(5)),
    half(4, 1),
  );
  const uint64 = fc.bigInt({ min: 0n, max: 2n ** 64n - 1n });
  const verdicts = fc.array(
    fc.oneof(
      { weight: 5, arbitrary: fc.constant('pass') },
      fc.constantFrom('drop', 'wait', 'be overtaken', 'repeat', 'repeat later'),
      fc.record({ term: uint64, index: uint64, commit: uint64, reject: fc.boolean() }, { requiredKeys: [] }),
    ),
    { minLength: 1 },
  );
  const ABOUT_TRAVEL = ['batched', 'compressed'];
  const NEUTRAL = ['prevIndex', 'commitIndex', 'acceptIndex', 'lastIndex', 'index', 'code', 'granted'];
  /** How a message travelled may change; what it says may not. */
  const content = ({ type, term, group, entries, fields, neutral }: Message) => ({
    ...{ type, term, group, neutral },
    entries: entries.map(({ index, data }) => [index, crc32(data)]),
    fields: Object.entries(fields).filter(([name]) => ![...ABOUT_TRAVEL, ...NEUTRAL].includes(name)),
  });

  test('after any drops, rewrites, delays and duplicates the receiver reads exactly the intended messages', () => {
    const streams = fc.constantFrom(interleaved, ...captures.map(({ dialer }) => dialer));
    const property = fc.property(streams, verdicts, (bytes, plan) => {
      const written: Buffer[] = [];
      const intended: Message[] = [];
      const late: Piece[] = [];
      let latest: Output = {};
      const perform = (output: Output) => written.push(...((latest = output).forward ?? []));
      const deliver = (piece: Piece, wanted?: Rewrite) => {
        if (piece.kind !== 'message') return perform(piece.deliver());
        perform(piece.deliver(wanted));
        const { message } = piece;
        const after = (name: string, value: unknown) =>
          value === undefined ? value : (wanted?.[name] ?? value);
        const neutral = Object.entries(message.neutral).map(([name, value]) => [name, after(name, value)]);
        return intended.push({
          ...message,
          term: after('term', message.term),
          neutral: Object.fromEntries(neutral),
        });
      };
      read(bytes).forEach((piece, place) => {
        const verdict = piece.kind === 'message' ? plan[place % plan.length] : 'pass';
        if (verdict === 'wait') perform(latest.flush?.() ?? {});
        if (verdict === 'drop' && piece.kind === 'message') perform(piece.drop());
        else if (verdict === 'be overtaken') late.push(piece);
        else deliver(piece, typeof verdict === 'object' ? verdict : undefined);
        if (verdict === 'repeat') deliver(piece);
        if (verdict === 'repeat later') late.push(piece);
      });
      for (const piece of late) deliver(piece);
      perform(latest.flush?.() ?? {});

      const received = read(Buffer.concat(written));
      expect(warningsIn(received)).toEqual([]);
      expect(messagesIn(received).map(content)).toEqual(intended.map(content));
    });
    fc.assert(property, { ...SEEDED, numRuns: 600 });
  });

  test('the neutral names stand for the fields that Raft means by them', () => {
    const messages = captures.flatMap(({ dialer }) => messagesIn(read(dialer)));
    for (const { class: kind, neutral, fields } of messages) {
      const index =
        { vote: fields.lastIndex, 'pre-vote': fields.lastIndex, 'read-index-reply': fields.index }[kind] ??
        fields.acceptIndex ??
        fields.prevIndex;
      expect([neutral.index?.toString(), neutral.commit?.toString()]).toEqual([index, fields.commitIndex]);
      for (const name of ['index', 'commit', 'reject']) {
        expect(neutral[name] !== undefined).toBe(dcfCodec.carriers[name].includes(kind));
      }
      expect(dcfCodec.fieldNames).toEqual(expect.arrayContaining(Object.keys(fields)));
    }
  });

  test('frames among fragments keep their place', () => {
    const pieces = read(interleaved, [7]);
    expect(messagesIn(pieces).map(({ fields }) => fields.serial)).toEqual([1, 3, 2, 5, 4]);
    expect(forwarded(pieces)).toEqual(interleaved);
  });

  test('a message does not wait for a delayed one in its batch', () => {
    const first = read(stream(batch(ack(1), ack(2)))).find(({ kind }) => kind === 'message')!;
    expect(Buffer.concat(first.deliver().flush!().forward!)).toEqual(ack(1));
  });

  test('a rewritten compressed message leaves its batch and is sent plain', () => {
    const pieces = read(dcfCapture('lz4/1to2-low-1').dialer);
    const piece = pieces.find(
      (each) => each.kind === 'message' && each.message.fields.batched && each.message.term,
    )!;
    const [{ term, fields }] = messagesIn(read(stream(...piece.deliver({ term: 9n }).forward!)));
    expect([term, fields.batched, fields.compressed]).toEqual([9n, undefined, undefined]);
  });

  test('fragments that break off hold up the rest for two health checks at most', () => {
    const bytes = stream(half(1, 1), half(2, 0), ack(3), health, health);
    const pieces = dcfCodec.open().dialer.write(bytes);
    expect(messagesIn(pieces).map(({ fields }) => fields.serial)).toEqual([3]);
    expect(forwarded(pieces)).toEqual(bytes);
  });
});

describe('bad input passes unchanged', () => {
  const passes = (bytes: Buffer, lengths?: number[], side: 'dialer' | 'listener' = 'dialer') => {
    const pieces = feed(dcfCodec.open()[side], bytes, lengths);
    expect(forwarded(pieces).equals(bytes)).toBe(true);
    return warningsIn(pieces);
  };
  const noise = fc.uint8Array({ maxLength: 400, size: 'max' }).map((bytes) => Buffer.from(bytes));

  test('truncated and corrupted captures', () => {
    const changes = fc.array(fc.tuple(fc.nat(6000), fc.nat(255)));
    const property = fc.property(
      fc.constantFrom(...captures),
      changes,
      fc.nat(),
      splittings,
      ({ dialer }, edits, end, lengths) => {
        const bytes = Buffer.from(dialer);
        for (const [offset, value] of edits) bytes[offset % bytes.length] = value;
        passes(bytes.subarray(0, end % (2 * bytes.length)), lengths);
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: 600 });
  });

  test('random streams, and random bodies in valid frames', () => {
    const starts = fc.constantFrom(
      '',
      '04224d18405000',
      '04224d1840500020000000',
      '28b52ffd0038',
      '28b52ffd0038050100',
    );
    const frames = fc
      .tuple(fc.nat(20), starts, noise, fc.constantFrom(0, COMPRESSED, MORE, LAST, BATCH), fc.nat(2))
      .map(([command, start, rest, flags, fragment]) =>
        frame(command, Buffer.concat([Buffer.from(start, 'hex'), rest]), { flags, fragment }),
      );
    const property = fc.property(noise, fc.array(frames), splittings, (bytes, valid, lengths) => {
      passes(bytes, lengths);
      passes(bytes, lengths, 'listener');
      passes(stream(...valid, bytes), lengths);
    });
    fc.assert(property, SEEDED);
  });

  const compressed = (body: Uint8Array) => frame(12, body, { flags: COMPRESSED });
  const lz4Frame = (...blocks: Buffer[]) =>
    Buffer.concat([Buffer.from('04224d18405000', 'hex'), ...blocks, Buffer.alloc(4)]);

  test.for([
    ['a frame of 4 GiB', frame(3, Buffer.alloc(0)).fill(0xff, 16, 20), /claims a size/],
    ['2^64 entries', frame(3, Buffer.alloc(108, 0xff)), /does not hold the entries/],
    ['a batch that miscounts', frame(4, ack(1), { flags: BATCH, count: 200 }), /batch does not hold/],
    ['zstd that grows to 2 GiB', compressed(zstdOfZeros(16_384)), /too long/],
    [
      'many zstd bodies of 10 MiB',
      Buffer.concat(Array(150).fill(compressed(zstdOfZeros(80)))),
      /more than can be held/,
    ],
    ['lz4 that grows to 16 MiB', compressed(lz4.compress(Buffer.alloc(16 << 20))), /too long/],
    ['an lz4 block of 2 GiB', compressed(lz4Frame(Buffer.from('ffffff7f00', 'hex'))), /neither valid lz4/],
  ] as const)('%s is refused in bounded memory', ([, bytes, warning]) => {
    const before = process.memoryUsage().arrayBuffers;
    expect(passes(stream(bytes))[0]).toMatch(warning);
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(200 << 20);
  });

  test('several zstd frames end to end are one body', () => {
    expect(passes(stream(compressed(Buffer.concat([zstdOfZeros(1), zstdOfZeros(1)]))))).toEqual([]);
  });

  test('endless fragments are not held without end', () => {
    const { dialer } = dcfCodec.open();
    dialer.write(GREETING);
    const megabyte = frame(3, Buffer.alloc(1 << 20), { flags: MORE });
    const released = Array.from({ length: 70 }, () => dialer.write(megabyte)).flat();
    expect(released.reduce((sum, { size }) => sum + size, 0)).toBeGreaterThan(60 << 20);
  });

  test('TLS follows twelve bytes in the clear, and is named if nobody removed it', () => {
    expect([dcfCodec.tlsPreamble!(0xfe), dcfCodec.tlsPreamble!(0x16)]).toEqual([
      { dialer: 4, listener: 8 },
      undefined,
    ]);
    expect(passes(Buffer.from('fedcba98160301', 'hex'))).toEqual(['it is encrypted with TLS']);
  });
});
