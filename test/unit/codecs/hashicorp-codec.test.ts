/** What the captures lack, encoded by an independent msgpack library: newer RPCs and fields, faults, and bad bytes. */
import { randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import { gzipSync } from 'node:zlib';
import { decodeMulti, encode, ExtData } from '@msgpack/msgpack';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Codec, Frame, Piece } from '../../../codecs/codec.ts';
import { consulCodec, hashicorpRaftCodec, nomadCodec, rqliteCodec } from '../../../codecs/hashicorp/index.ts';
import { MAX_UINT64 } from '../../../model/message.ts';
import { feed, forwarded, messagesIn, SEEDED, splittings, warningsIn } from '../../support/codecs.ts';

const [APPEND, VOTE, SNAPSHOT, TIMEOUT_NOW, PRE_VOTE] = [0, 1, 2, 3, 4];
const HEADER = { ProtocolVersion: 3, ID: Buffer.from('one'), Addr: Buffer.from('n1:4002') };
const NOTHING = Buffer.alloc(0);

const pack = (value: unknown) => Buffer.from(encode(value, { useBigInt64: true, sortKeys: true }));
const bytesOf = (...parts: (number | Buffer)[]) =>
  Buffer.concat(parts.map((part) => (typeof part === 'number' ? Buffer.of(part) : part)));
const request = (type: number, body: object) => bytesOf(type, pack({ ...HEADER, ...body }));
const response = (body: object | null, error = '') => bytesOf(pack(error), pack(body));
const framesIn = (pieces: Piece[]) => pieces.filter((piece): piece is Frame => piece.kind === 'message');

/** Decodes a connection, and checks that without faults both sides get exactly what was sent. */
function talk(codec: Codec, sent: Buffer, answered = NOTHING, lengths?: number[]) {
  const decoders = codec.open();
  const dialer = feed(decoders.dialer, sent, lengths);
  const listener = feed(decoders.listener, answered, lengths);
  expect(forwarded(dialer).equals(sent)).toBe(true);
  expect(forwarded(listener).equals(answered)).toBe(true);
  const all = [...dialer, ...listener];
  return { dialer, listener, messages: messagesIn(all), warnings: warningsIn(all) };
}

const ENTRY = { Index: 8, Term: 5, Type: 0, Data: pack({ Term: 5 }), AppendedAt: Buffer.alloc(15, 0xc1) };
const AN_APPEND = request(APPEND, { Term: 5, PrevLogEntry: 7, PrevLogTerm: 5, Entries: [ENTRY] });
const AN_ACK = response({ Term: 5, Success: true, LastLog: 7 });

describe('messages', () => {
  test('pre-vote, TimeoutNow and the newer header', () => {
    const { messages } = talk(
      rqliteCodec,
      bytesOf(1, request(PRE_VOTE, { Term: 6, LastLogIndex: MAX_UINT64 }), request(TIMEOUT_NOW, {})),
      bytesOf(response({ Addr: 'n2:4002', Term: 6, Granted: false }), response({ ProtocolVersion: 3 })),
    );
    expect(messages).toMatchObject([
      {
        class: 'pre-vote',
        term: 6n,
        sender: 'n1:4002',
        fields: { id: 'one', lastLogIndex: `${MAX_UINT64}` },
      },
      { class: 'transfer', type: 'TimeoutNow', term: undefined },
      { class: 'pre-vote-reply', sender: 'n2:4002', receiver: 'n1:4002', rejected: true },
      { class: 'transfer-reply', type: 'TimeoutNowResponse', term: undefined, rejected: false },
    ]);
  });

  test('an error with no map is a refusal without a term', () => {
    const { messages } = talk(consulCodec, bytesOf(1, request(TIMEOUT_NOW, {})), response(null, 'shut down'));
    expect(messages[1]).toMatchObject({ rejected: true, term: undefined, fields: { error: 'shut down' } });
  });

  test('unknown fields of any type are walked over', () => {
    const extension = fc.uint8Array({ maxLength: 300, size: 'max' }).map((data) => new ExtData(5, data));
    const value = fc.oneof(fc.jsonValue({ maxDepth: 4 }), fc.bigInt(-(2n ** 63n), MAX_UINT64), extension);
    const long = [
      Array(70_000).fill(1),
      'x'.repeat(70_000),
      Buffer.alloc(70_000),
      new Date(1500),
      -200,
      -70_000,
    ];
    const property = fc.property(value, splittings, (Future, lengths) => {
      const sent = bytesOf(1, request(VOTE, { Future, Term: 9 }), AN_APPEND);
      expect(talk(consulCodec, sent, NOTHING, lengths).messages.map(({ term }) => term)).toEqual([9n, 5n]);
    });
    fc.assert(property, { ...SEEDED, examples: long.map((each) => [each, [999]]) });
  });

  test.for([
    ['text', Buffer.from('a row of the database\n'.repeat(50_000))],
    ['random bytes, which gzip makes longer', randomBytes(3000)],
  ] as const)("rqlite's compressed snapshot of %s ends with the gzip stream", ([, database]) => {
    const body = gzipSync(database);
    const sent = bytesOf(1, request(SNAPSHOT, { Term: 2, Size: database.length }), body);
    for (const lengths of [[1], [7, 500], [Infinity]]) {
      const { dialer, messages } = talk(rqliteCodec, sent, response({ Term: 2, Success: true }), lengths);
      expect(dialer.filter((piece) => 'endsBody' in piece)).toEqual([dialer.at(-1)]);
      expect(messages).toMatchObject([{ fields: { bodyBytes: body.length } }, { class: 'snapshot-reply' }]);
    }
  });
});

describe('prefixes', () => {
  test.for([
    [rqliteCodec, [1]],
    [consulCodec, [1]],
    [consulCodec, [3, 1]],
    [nomadCodec, [2]],
    [nomadCodec, [4, 2]],
  ] as const)('case %$ is Raft', ([codec, prefix]) => {
    const { messages } = talk(codec, bytesOf(...prefix, AN_APPEND), AN_ACK, [1]);
    expect(messages.map((message) => message.class)).toEqual(['append', 'append-reply']);
  });

  test.for([
    [rqliteCodec, [9]],
    [consulCodec, [4]],
    [consulCodec, [7, 0]],
    [nomadCodec, [1]],
  ] as const)('case %$ passes unread, with no warning', ([codec, prefix]) => {
    expect(talk(codec, bytesOf(...prefix, AN_APPEND), AN_ACK)).toMatchObject({ messages: [], warnings: [] });
  });

  test('TLS follows the TLS prefix, and is named if nobody removes it', () => {
    expect(consulCodec.tlsPreamble?.(3)).toEqual({ dialer: 1, listener: 0 });
    expect(nomadCodec.tlsPreamble?.(4)).toEqual({ dialer: 1, listener: 0 });
    expect(consulCodec.tlsPreamble?.(4)).toBeUndefined();
    expect(talk(consulCodec, bytesOf(3, 0x16, 3, 1), bytesOf(0x16)).warnings).toEqual([
      'it is encrypted with TLS',
    ]);
  });
});

describe('with no prefix', () => {
  const REQUESTS = [APPEND, VOTE, SNAPSHOT, PRE_VOTE].map((type) => request(type, { Term: 5 }));
  const claiming = (bytes: Buffer) =>
    [hashicorpRaftCodec, rqliteCodec, consulCodec, nomadCodec]
      .filter((codec) => codec.isOpening(bytes))
      .map(({ name }) => name);

  test('the first byte is that of a request', () => {
    const property = fc.property(splittings, (lengths) => {
      const { messages, warnings } = talk(hashicorpRaftCodec, AN_APPEND, AN_ACK, lengths);
      expect([messages.map((message) => message.class), warnings]).toEqual([['append', 'append-reply'], []]);
    });
    fc.assert(property, { ...SEEDED, numRuns: 20 });
  });

  test('a type byte is never taken for a prefix, nor a prefix for a type byte', () => {
    for (const bytes of REQUESTS) {
      expect(claiming(bytes)).toEqual(['hashicorp-raft']);
      expect(claiming(bytesOf(1, bytes))).toEqual(['rqlite', 'consul']);
      expect(claiming(bytesOf(2, bytes))).toEqual(['nomad']);
    }
  });

  test("the products' own RPCs, which are also a byte and a map, open nothing", () => {
    const header = pack({ Seq: 1, ServiceMethod: 'Status.Ping' });
    expect([0, 1, 2, 3, 4].flatMap((prefix) => claiming(bytesOf(prefix, header)))).toEqual([]);
  });

  test('a capture is joined at a lone request with no entries', () => {
    const heartbeat = request(APPEND, { Term: 5 });
    const { side, decoders } = hashicorpRaftCodec.join(heartbeat);
    expect(messagesIn(decoders[side].write(heartbeat))).toMatchObject([{ class: 'heartbeat' }]);
    expect([AN_APPEND, AN_ACK].map((bytes) => hashicorpRaftCodec.join(bytes))).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('TLS is named if nobody removes it', () => {
    expect(talk(hashicorpRaftCodec, bytesOf(0x16, 3, 1)).warnings).toEqual(['it is encrypted with TLS']);
  });
});

describe('faults', () => {
  test('a rewrite changes the top-level term and nothing else', () => {
    const unpack = (bytes: Buffer) => [...decodeMulti(bytes, { useBigInt64: true })] as { Term: number }[];
    const edges = [0n, 127n, 128n, 255n, 256n, 65_535n, 65_536n, 2n ** 32n - 1n, 2n ** 32n, MAX_UINT64];
    const property = fc.property(fc.bigInt(0n, MAX_UINT64), splittings, (term, lengths) => {
      const { dialer, listener } = talk(rqliteCodec, bytesOf(1, AN_APPEND), AN_ACK, lengths);
      for (const frame of framesIn([...dialer, ...listener])) {
        const [lead, body] = unpack(forwarded([frame]));
        const rewritten = unpack(Buffer.concat(frame.deliver({ term }).forward ?? []));
        expect(rewritten).toEqual([lead, { ...body, Term: term < 2n ** 32n ? Number(term) : term }]);
      }
    });
    fc.assert(property, { ...SEEDED, examples: edges.map((term) => [term, [3]]) });
  });

  test('several rewrites at once change their own top-level values and nothing else', () => {
    const unpack = (parts: readonly Buffer[]) =>
      [...decodeMulti(Buffer.concat(parts), { useBigInt64: true })][1];
    const sent = request(APPEND, { Term: 5, PrevLogEntry: 7, LeaderCommitIndex: 300, Entries: [ENTRY] });
    const { dialer, listener } = talk(
      consulCodec,
      bytesOf(1, sent, request(VOTE, { Term: 6, LastLogIndex: 2 })),
      bytesOf(AN_ACK, response({ Term: 6, Granted: false })),
    );
    const frames = framesIn([...dialer, ...listener]);
    expect(frames.map(({ message }) => message.neutral)).toEqual([
      { index: 7n, commit: 300n },
      { index: 2n },
      { index: 7n, reject: false },
      { reject: true },
    ]);
    const number = fc.bigInt(0n, MAX_UINT64).map((value) => value >> (value % 64n));
    const property = fc.property(number, number, number, fc.boolean(), (term, index, commit, reject) => {
      const [Term, at, LeaderCommitIndex] = [term, index, commit].map((each) =>
        each < 2n ** 32n ? Number(each) : each,
      );
      const changes = [
        { PrevLogEntry: at, LeaderCommitIndex },
        { LastLogIndex: at },
        { LastLog: at, Success: !reject },
        { Granted: !reject },
      ];
      expect(frames.map((frame) => unpack(frame.deliver({ term, index, commit, reject }).forward))).toEqual(
        frames.map((frame, place) => ({ ...unpack(frame.deliver().forward), Term, ...changes[place] })),
      );
    });
    fc.assert(property, SEEDED);
    expect(frames.filter(({ isRepeatable }) => isRepeatable)).toEqual([]);
  });

  test('a message without a term is not given one', () => {
    const sent = request(TIMEOUT_NOW, {});
    const [frame] = framesIn(talk(consulCodec, bytesOf(1, sent)).dialer);
    expect(Buffer.concat(frame.deliver({ term: 9n }).forward ?? [])).toEqual(sent);
  });

  test('a drop ends the connection and forwards nothing', () => {
    const { dialer, listener } = talk(consulCodec, bytesOf(1, AN_APPEND), AN_ACK);
    expect(framesIn([...dialer, ...listener]).map((frame) => frame.drop())).toEqual([
      { close: true },
      { close: true },
    ]);
  });
});

function sized(body: Buffer) {
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(body.length));
  return bytesOf(length, body);
}
const field = (number: number, ...content: (Buffer | string)[]) => {
  const bytes = Buffer.concat(content.map((part) => Buffer.from(part)));
  return bytesOf((number << 3) | 2, bytes.length, bytes);
};
const command = (type: number, ...fields: Buffer[]) => sized(bytesOf(8, type, ...fields));
const AN_EXECUTE = command(
  2,
  field(2, field(1, field(2, field(1, 'INSERT secret')))),
  field(4, field(1, 'secret user'), field(2, 'secret password')),
);

describe("rqlite's cluster service", () => {
  test('forwarded writes are proposals, and show neither SQL nor credentials', () => {
    const sent = bytesOf(2, AN_EXECUTE, command(9), command(3), command(1));
    const answers = [field(2, 'secret'), field(1, 'near "secret"'), NOTHING, field(1, 'http://n1:4001')];
    const property = fc.property(splittings, (lengths) => {
      const { messages } = talk(rqliteCodec, sent, bytesOf(...answers.map(sized)), lengths);
      expect(messages.map((message) => [message.class, message.type, message.rejected])).toEqual([
        ['proposal', 'Execute', false],
        ['proposal', 'Request', false],
        ['other', 'Query', false],
        ['other', 'GetNodeMeta', false],
        ['proposal-reply', 'ExecuteResponse', false],
        ['proposal-reply', 'RequestResponse', true],
        ['other', 'QueryResponse', false],
        ['other', 'GetNodeMetaResponse', false],
      ]);
      expect(messages.filter(({ term }) => term !== undefined)).toEqual([]);
      expect(inspect(messages, { depth: null })).not.toContain('secret');
    });
    fc.assert(property, { ...SEEDED, numRuns: 20 });
  });

  test('backups, which are gzip, pass with no warning', () => {
    const backup = gzipSync('a database');
    const answered = bytesOf(sized(backup), sized(NOTHING), backup);
    const { messages, warnings } = talk(rqliteCodec, bytesOf(2, command(4), command(11)), answered);
    expect(messages.slice(2).map(({ type }) => type)).toEqual(['BackupResponse', 'BackupStreamResponse']);
    expect(warnings).toEqual([]);
  });
});

describe('bad bytes', () => {
  const CONVERSATIONS = [
    [
      bytesOf(1, AN_APPEND, request(SNAPSHOT, { Term: 2, Size: 9 }), Buffer.alloc(9)),
      bytesOf(AN_ACK, AN_ACK),
    ],
    [bytesOf(2, AN_EXECUTE, AN_EXECUTE), bytesOf(sized(field(1, 'no')), sized(NOTHING))],
  ];

  test('a stream that is cut anywhere passes with no warning', () => {
    for (const [sent, answered] of CONVERSATIONS) {
      for (let length = 0; length < sent.length; length++) {
        expect(talk(rqliteCodec, sent.subarray(0, length)).warnings).toEqual([]);
      }
      for (let length = 0; length < answered.length; length++) {
        expect(talk(rqliteCodec, sent, answered.subarray(0, length)).warnings).toEqual([]);
      }
    }
  });

  test('damaged and random streams pass unchanged, with one warning a side at most', () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
    const damaged = (bytes: Buffer) =>
      damage.map((changes) => {
        const copy = Buffer.from(bytes);
        for (const [position, byte] of changes) copy[position % copy.length] = byte;
        return copy;
      });
    const noise = (...start: number[]) =>
      fc.uint8Array({ maxLength: 2000, size: 'max' }).map((bytes) => bytesOf(...start, Buffer.from(bytes)));
    const connections = fc.oneof(
      ...CONVERSATIONS.map(([sent, answered]) => fc.tuple(damaged(sent), damaged(answered))),
      ...[[], [1, 0], [1, 0, 0x8f], [2]].map((start) => fc.tuple(noise(...start), noise())),
    );
    const property = fc.property(connections, splittings, ([sent, answered], lengths) => {
      const { dialer, listener } = talk(rqliteCodec, sent, answered, lengths);
      expect(Math.max(warningsIn(dialer).length, warningsIn(listener).length)).toBeLessThanOrEqual(1);
    });
    fc.assert(property, { ...SEEDED, numRuns: 2000 });
  });

  test.for([
    ['a string of 4 GB', bytesOf(1, 0, 0x81, 0xdb, Buffer.alloc(4, 0xff)), /claims more than/],
    ['a command of 2^64 bytes', bytesOf(2, Buffer.alloc(8, 0xff)), /claims more than/],
    ['an endless array', bytesOf(1, 0, 0xdd, Buffer.alloc(4, 0xff), Buffer.alloc(200_000)), /values/],
    ['an endless map', bytesOf(1, 0, 0xdf, Buffer.alloc(4, 0xff), Buffer.alloc(200_000)), /values/],
    ['deep arrays', bytesOf(1, 0, Buffer.alloc(1_000_000, 0x91)), /nested/],
    ['deep maps', bytesOf(1, 0, Buffer.alloc(1_000_000, 0x81)), /nested/],
    ['an unknown RPC', bytesOf(1, 5), /unknown type/],
    ['a term that is text', bytesOf(1, request(VOTE, { Term: 'five' })), /Term has the wrong type/],
  ] as const)('after %s, nothing is held back', ([, start, warning]) => {
    const { dialer } = rqliteCodec.open();
    const pieces = dialer.write(start);
    expect(warningsIn(pieces)).toEqual([expect.stringMatching(warning)]);
    expect(forwarded(pieces).equals(start)).toBe(true);
    expect(forwarded(dialer.write(AN_APPEND))).toEqual(AN_APPEND);
  });

  test('a snapshot of any size is not held back', () => {
    for (const start of [bytesOf(0x1f, 0x8b), bytesOf(0, 0)]) {
      const { dialer } = rqliteCodec.open();
      dialer.write(bytesOf(1, request(SNAPSHOT, { Term: 2, Size: 2n ** 62n + 1n }), start));
      const part = Buffer.alloc(65_536);
      for (let count = 0; count < 100; count++) {
        expect(forwarded(dialer.write(part)).length).toBe(part.length);
      }
    }
  });

  test('a response that answers nothing passes with a warning', () => {
    expect(talk(consulCodec, bytesOf(1), AN_ACK).warnings).toEqual(['a response answers no request']);
  });
});
