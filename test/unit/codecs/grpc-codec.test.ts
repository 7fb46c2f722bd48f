import fc from 'fast-check';
import protobuf from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { grpcCodecOf } from '../../../codecs/grpc/index.ts';
import { openCatalogue } from '../../../targets/catalogue.ts';
import { PARLIAMENT } from '../../support/grpc-pair.ts';

const root = new protobuf.Root();
protobuf.parse(PARLIAMENT.files[0].text.replace(/google\.protobuf\.Timestamp/, 'bytes'), root, {
  keepCase: true,
});

const encode = (type, values) =>
  root.lookupType(type).encode(root.lookupType(type).fromObject(values)).finish();

/** Numbers and bytes by their field numbers. */
function wire(...fields) {
  const writer = protobuf.Writer.create();
  for (const [number, value] of fields) {
    if (typeof value === 'number') writer.uint32(number << 3).uint64(value);
    else writer.uint32((number << 3) | 2).bytes(value);
  }
  return writer.finish();
}

const numbered = (...values) => wire(...values.map((value, place) => [place + 1, value]));

function framed(payload, flag = 0) {
  const prefix = Buffer.of(flag, 0, 0, 0, 0);
  prefix.writeUInt32BE(payload.length, 1);
  return Buffer.concat([prefix, payload]);
}

function callOf(codec, method, service = 'parliament.v1.Chamber') {
  const call = codec.openCall({ path: `/${service}/${method}`, contentType: 'application/grpc+proto' });
  return {
    ...call,
    ask: (payload) => call.dialer.write(framed(payload)),
    answer: (payload) => call.listener.write(framed(payload)),
  };
}

const forwarded = (pieces, ...rewrites) =>
  Buffer.concat(pieces.flatMap((piece, place) => piece.deliver(rewrites[place]).forward ?? []));

const described = (more) => grpcCodecOf({ ...PARLIAMENT, ...more });

test('any bytes pass as they came, however they are split', () => {
  const payloads = fc.array(fc.oneof(fc.uint8Array(), fc.constant(numbered(8, 2, 1, 5))), { maxLength: 5 });
  fc.assert(
    fc.property(
      fc.boolean(),
      payloads,
      fc.uint8Array(),
      fc.integer({ min: 1, max: 30 }),
      (hasSchema, all, tail, step) => {
        const { dialer } = callOf(grpcCodecOf(hasSchema ? PARLIAMENT : undefined), 'Debate');
        const bytes = Buffer.concat([...all.map((payload) => framed(payload)), tail]);
        const pieces = [];
        for (let start = 0; start < bytes.length; start += step) {
          pieces.push(...dialer.write(bytes.subarray(start, start + step)));
        }
        expect(forwarded([...pieces, ...dialer.end()])).toEqual(bytes);
      },
    ),
    { seed: 1 },
  );
});

test('with no schema, a message has the name of its method, even if it cannot be inflated', () => {
  const call = callOf(grpcCodecOf(), 'Canvass');
  const fields = { method: 'parliament.v1.Chamber/Canvass', bytes: 3 };
  expect(call.ask(Buffer.from('abc'))).toMatchObject([
    { message: { class: 'other', type: 'Canvass', fields } },
  ]);
  expect(call.listener.write(framed(Buffer.from('abc'), 1))).toMatchObject([
    { message: { type: 'CanvassResponse' } },
  ]);
});

test("a plug-in that names the toolkit's codec gets the user's schema", async () => {
  const text = "export default ({ codecs }) => ({ target: { name: 'mine', codec: codecs.grpc } });";
  const { supplied, codecs } = await openCatalogue({ path: 'mine.mjs', text }, PARLIAMENT);
  expect(supplied.target.codec.nativeTypes).toContain('Ballot');
  expect(codecs.filter(({ name }) => name === 'grpc')).toEqual([supplied.target.codec]);
});

describe('with a schema', () => {
  const clauses = [{ sitting: 2, wording: 'secret' }];
  const append = {
    heading: { sitting: 3, speaker: 'secret' },
    after_clause: 6,
    after_sitting: 2,
    clauses,
    enacted: 5,
  };

  test('an append and its reply give the facts that the rules need, and no text', () => {
    const call = callOf(described(), 'Decree');
    const [{ message }] = call.ask(encode('Minutes', append));
    expect(message).toMatchObject({
      class: 'append',
      term: 3n,
      entries: [{ index: 7n, term: 2n, data: Buffer.from('secret') }],
      raft: { turn: 0, commit: '5', base: { index: '6', term: '2' } },
    });
    expect(JSON.stringify(message.fields)).not.toContain('secret');
    expect(call.answer(encode('Answer', { heading: { sitting: 3 }, aye: true }))).toMatchObject([
      {
        message: { class: 'append-reply', type: 'Answer', rejected: false, raft: { turn: 0, accepts: true } },
      },
    ]);
  });

  test('a commit index of -1 commits nothing', () => {
    const [{ message }] = callOf(described(), 'Decree').ask(
      encode('Minutes', { ...append, after_clause: -1, enacted: -1 }),
    );
    expect(message.entries[0].index).toBe(0n);
    expect(message.raft).toEqual({ turn: 0 });
  });

  test('nor does one that is written into a uint64', () => {
    const text = PARLIAMENT.files[0].text.replace('sint64 enacted', 'uint64 enacted');
    const call = callOf(described({ files: [{ path: 'a.proto', text }] }), 'Decree');
    const none = protobuf.Writer.create()
      .uint32(5 << 3)
      .int64(-1)
      .finish();
    const [{ message }] = call.ask(Buffer.concat([encode('Minutes', append), none]));
    expect(message.fields.enacted).toBe('18446744073709551615');
    expect(message.raft).toEqual({ turn: 0, base: { index: '6', term: '2' } });
  });

  test('entries without a term are counted, and give the rules nothing to compare', () => {
    const codec = described({
      fields: { ...PARLIAMENT.fields, term: ['heading.sitting'] },
      messages: { Minutes: 'append' },
    });
    const [{ message }] = callOf(codec, 'Decree').ask(encode('Minutes', append));
    expect(message.entries.map(({ data }) => data.length)).toEqual([0]);
    expect(message.raft).toEqual({ turn: 0 });
  });

  test('a reply that refuses only by its higher term accepts nothing', () => {
    const codec = described({ fields: { term: PARLIAMENT.fields.term, rejected: ['aye'] } });
    const acceptsAt = (sitting) => {
      const call = callOf(codec, 'Decree');
      call.ask(encode('Minutes', append));
      return call.answer(encode('Answer', { heading: { sitting } }))[0].message.raft.accepts;
    };
    expect([3, 4].map(acceptsAt)).toEqual([true, undefined]);
  });

  test("a stream's replies are paired, and its appends in order, only if the settings say so", () => {
    const factsWith = (paired) => {
      const call = callOf(described({ paired }), 'Debate');
      call.ask(encode('Minutes', { heading: { sitting: 3 } }));
      const [{ message: asked }] = call.ask(encode('Minutes', append));
      const [{ message }] = call.answer(encode('Answer', { heading: { sitting: 3 } }));
      return [asked.raft.isUnordered, message.class, message.raft?.turn];
    };
    expect(factsWith([])).toEqual([true, 'append-reply', undefined]);
    expect(factsWith(['Debate'])).toEqual([undefined, 'heartbeat-reply', 0]);
  });

  test('a batch is a message for each of its parts, and leaves whole', () => {
    const letters = [
      { subject: 'STAND', sitting: 4 },
      { subject: 'CHAT', sitting: 4 },
      { subject: 'PRESIDE', sitting: 5 },
    ];
    const pieces = callOf(described(), 'Post').ask(encode('Mailbag', { county: 'north', letters }));
    expect(pieces.map(({ message }) => [message.class, message.type, message.term, message.group])).toEqual([
      ['vote', 'STAND', 4n, 'north'],
      ['heartbeat', 'PRESIDE', 5n, 'north'],
    ]);
    const forged = [{ ...letters[0], sitting: 2 ** 32 - 1 }, ...letters.slice(1)];
    expect(forwarded(pieces, { term: 2n ** 64n - 1n })).toEqual(
      framed(encode('Mailbag', { county: 'north', letters: forged })),
    );
  });

  test('a bool may tell a pre-vote, an enum a refusal, and bytes a group', () => {
    const text = `syntax = "proto3";
      message Ask { uint64 term = 1; bool trial = 2; bytes shard = 3; }
      message Told { enum Result { FINE = 0; STALE = 1; BUSY = 2; } uint64 term = 1; Result result = 2; }
      service Peers { rpc Vote(Ask) returns (Told); }`;
    const codec = grpcCodecOf({
      files: [{ path: 'a.proto', text }],
      messages: { Ask: 'vote', trial: 'pre-vote' },
      fields: { accepted: ['result=FINE'], group: ['shard'] },
    });
    const exchange = (trial, result) => {
      const call = callOf(codec, 'Vote', 'Peers');
      return [...call.ask(numbered(4, trial, Buffer.of(0xff))), ...call.answer(numbered(4, result))];
    };
    expect(exchange(1, 2).map(({ message }) => message)).toMatchObject([
      { class: 'pre-vote', group: 'ff' },
      { class: 'pre-vote-reply', rejected: true },
    ]);
    const [asked, told] = exchange(0, 0);
    expect([asked.message.class, told.message.class, told.message.rejected]).toEqual([
      'vote',
      'vote-reply',
      false,
    ]);
    expect(forwarded([told], { reject: true })).toEqual(framed(numbered(4, 1)));
  });

  test('a reply is of the group that its request names', () => {
    const codec = described({ fields: { term: PARLIAMENT.fields.term, group: ['after_sitting'] } });
    const call = callOf(codec, 'Debate');
    call.ask(encode('Minutes', append));
    expect(call.answer(encode('Answer', { heading: { sitting: 3 } }))[0].message.group).toBe('2');
  });

  test('a second request on a unary call ends it', () => {
    const call = callOf(described(), 'Canvass');
    call.ask(encode('Ballot', {}));
    const [piece] = call.ask(encode('Ballot', {}));
    expect(piece.warning).toContain('has a second request');
    expect(piece.deliver()).toEqual({ close: true });
  });

  test.each([
    [{ messages: { Balot: 'vote' } }, ['messages', 'Balot'], 'did you mean "Ballot"?'],
    [{ messages: { Rumour: 'vote' } }, ['messages', 'Rumour'], 'name its term under "fields"'],
    [{ messages: { 'Rumour.txt': 'raftpb' } }, ['messages', 'Rumour.txt'], 'did you mean "Rumour.text"?'],
    [{ fields: { term: ['siting'] } }, ['fields', 'term'], 'did you mean "sitting"?'],
    [{ fields: { accepted: ['speaker'] } }, ['fields', 'accepted'], 'the field speaker is not a bool'],
    [
      { fields: { commit: ['written'] } },
      ['fields', 'commit'],
      'No file under "proto" defines google.protobuf.Timestamp',
    ],
    [{ paired: ['Debat'] }, ['paired'], 'did you mean "Debate"?'],
    [
      { files: [{ path: 'a.proto', text: 'message A {\n  uint64 a 1;\n}' }] },
      ['proto'],
      /a\.proto: .*line 2/,
    ],
    [{ files: [{ path: 'a.proto', text: 'message A {}' }] }, ['proto'], 'no service is defined'],
  ])('%j is refused', (settings, path, cause) => {
    expect(() => described(settings)).toThrow(cause);
    expect(() => described(settings)).toThrow(expect.objectContaining({ path }));
  });

  test('options, extensions and types from files that are not there do no harm', () => {
    const text = `syntax = "proto2"; package kv; import "gogoproto/gogo.proto"; import "raft.proto";
      option (gogoproto.marshaler_all) = true;
      extend google.protobuf.FieldOptions { optional bool hidden = 5000; }
      message Envelope { optional uint64 shard = 1; optional raftpb.Message inner = 2 [(gogoproto.nullable) = false]; }
      service Peers { rpc Send(Envelope) returns (google.protobuf.Empty); rpc Bare(raftpb.Message) returns (Envelope); }`;
    const codec = grpcCodecOf({
      files: [{ path: 'kv.proto', text }],
      messages: { 'raftpb.Message': 'raftpb' },
      fields: { group: ['shard'] },
    });
    const call = callOf(codec, 'Send', 'kv.Peers');
    const pieces = call.ask(numbered(7, numbered(8, 2, 1, 5)));
    expect(pieces).toMatchObject([
      { message: { class: 'heartbeat', term: 5n, group: '7' }, isRepeatable: true },
    ]);
    expect(forwarded(pieces, { term: 6n })).toEqual(framed(numbered(7, numbered(8, 2, 1, 6))));
    expect(call.answer(Buffer.alloc(0))).toMatchObject([{ message: { type: 'SendResponse' } }]);
    expect(callOf(codec, 'Bare', 'kv.Peers').ask(numbered(8, 2, 1, 5))[0].message.type).toBe('MsgHeartbeat');
  });
});

describe('raftpb with no schema', () => {
  const heartbeat = (term) => numbered(8, 2, 1, term);
  const classesOf = (...payloads) => {
    const codec = grpcCodecOf();
    return payloads
      .flatMap((payload) => callOf(codec, 'Step').ask(payload))
      .map(({ message }) => message.class);
  };

  test.each([
    ['alone', (term) => heartbeat(term)],
    ['in an envelope', (term) => wire([3, heartbeat(term)])],
    ['in a batch', (term) => wire([1, heartbeat(term)], [1, heartbeat(5)])],
  ])('is read and rewritten %s', (_, payloadAt) => {
    const pieces = callOf(grpcCodecOf(), 'Step').ask(payloadAt(5));
    expect(pieces[0].message).toMatchObject({ class: 'heartbeat', type: 'MsgHeartbeat', term: 5n });
    expect(forwarded(pieces, { term: 300n })).toEqual(framed(payloadAt(300)));
  });

  test('is not seen in an envelope that may name a group', () => {
    expect(classesOf(numbered(7, heartbeat(5)))).toEqual(['other']);
  });

  test("is not seen in another protocol's vote, whichever term that reaches", () => {
    const votes = Array.from({ length: 20 }, (_, term) => numbered(term + 1, 2, 40, 1));
    expect(new Set(classesOf(...votes))).toEqual(new Set(['other']));
  });
});
