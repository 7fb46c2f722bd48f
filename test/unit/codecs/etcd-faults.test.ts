// The proxy must never cause the bug: whatever is done to some messages, the receiver reads the others as they were meant.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { MAX_UINT64 } from '../../../model/message.ts';
import { feed, forwarded, messagesIn, SEEDED, splittings, warningsIn } from '../../support/codecs.ts';
import * as wire from '../../support/etcd-wire.ts';

const terms = fc.oneof(fc.constantFrom(0n, 2n, 3n, MAX_UINT64), fc.bigInt(0n, MAX_UINT64));

/** What the leader does next, and what the proxy does to it. */
const events = fc.array(
  fc.record({
    leader: fc.constantFrom('continues', 'continues', 'continues', 'goes-back', 'new-term', 'link-heartbeat'),
    payloads: fc.array(fc.uint8Array({ maxLength: 40 }), { maxLength: 3 }),
    isDropped: fc.constantFrom(false, false, false, true),
    rewrite: fc.oneof(
      { weight: 3, arbitrary: fc.constant(undefined) },
      { weight: 1, arbitrary: fc.record({ term: terms, index: terms, commit: terms }, { requiredKeys: [] }) },
    ),
    overtakenBy: fc.constantFrom(0, 0, 0, 1, 4),
    repeatedAfter: fc.constantFrom(undefined, undefined, undefined, 0, 3),
  }),
  { minLength: 1, maxLength: 30, size: 'max' },
);

function appendsOf(history) {
  let [term, logTerm, index] = [2n, 1n, 3n];
  return history.map(({ leader, payloads }) => {
    if (leader === 'link-heartbeat') return undefined;
    if (leader === 'new-term') term++;
    if (leader === 'goes-back' && index > 0n) index--;
    const entries = payloads.map((data, offset) => ({
      term,
      index: index + BigInt(offset + 1),
      data: Buffer.from(data),
    }));
    const message = { term, logTerm, index, commit: index, entries };
    index += BigInt(entries.length);
    if (entries.length > 0) logTerm = term;
    return message;
  });
}

function readStream(kind, bytes, lengths?) {
  const { dialer, listener } = etcdCodec.open();
  feed(dialer, wire.streamRequest(kind));
  return feed(listener, bytes, lengths);
}

function plain({ term, fields, entries }) {
  const { index, logTerm, commit, from, to } = fields;
  expect([from, to]).toEqual([String(wire.FROM), String(wire.TO)]);
  const log = entries.map((entry) => ({
    term: entry.term,
    index: entry.index,
    data: Buffer.from(entry.data),
  }));
  return { term, index: BigInt(index), logTerm: BigInt(logTerm), commit: BigInt(commit), entries: log };
}

test.for(['msgapp', 'message'])(
  'on the %s stream the receiver decodes the intended messages after any faults',
  (kind) => {
    const linkHeartbeat = kind === 'msgapp' ? Buffer.of(0) : wire.sized(Buffer.of(8, 8));
    const holds = (history, chunkLengths, readLengths) => {
      const sent = appendsOf(history);
      const encode =
        kind === 'msgapp' ? wire.appendEncoder() : (message) => wire.sized(wire.encodeMessage(message));
      const body = Buffer.concat(sent.map((message) => (message ? encode(message) : linkHeartbeat)));
      const stream = Buffer.concat([wire.STREAM_RESPONSE, wire.chunked(body, chunkLengths)]);
      const [head, ...frames] = readStream(kind, stream, readLengths);
      expect(frames).toHaveLength(history.length);

      const deliveries = history
        .map((event, place) => ({
          ...event,
          frame: frames[place],
          message: sent[place],
          turn: place + 1.1 * event.overtakenBy,
        }))
        .flatMap((first) =>
          first.message && !first.isDropped && first.repeatedAfter !== undefined
            ? [first, { ...first, turn: first.turn + first.repeatedAfter }]
            : [first],
        )
        .sort((a, b) => a.turn - b.turn);
      const outputs = deliveries.map(({ frame, message, isDropped, rewrite }) =>
        message && isDropped ? frame.drop() : frame.deliver(message && rewrite),
      );
      const received = readStream(
        kind,
        Buffer.concat([forwarded([head]), ...outputs.flatMap(({ forward }) => forward ?? [])]),
      );

      const intended = deliveries.flatMap(({ message, isDropped, rewrite }) =>
        message && !isDropped ? { ...message, ...rewrite } : [],
      );
      expect(warningsIn(received)).toEqual([]);
      expect(messagesIn(received).map(plain)).toEqual(intended);
    };
    fc.assert(fc.property(events, splittings, splittings, holds), { ...SEEDED, numRuns: 500 });
  },
);

test('after a drop, bytes that cannot be read close the stream rather than reach a receiver that would misread them', () => {
  const [append] = appendsOf([{ leader: 'continues', payloads: [[1]] }]);
  const body = Buffer.concat([wire.appendEncoder()(append), Buffer.of(9)]);
  const pieces = () =>
    readStream('msgapp', Buffer.concat([wire.STREAM_RESPONSE, wire.chunked(body, [1000])]));

  const [, frame, rest] = pieces();
  frame.drop();
  expect(rest.warning).toContain('unknown tag 9');
  expect(rest.deliver()).toEqual({ close: true });
  expect(pieces().at(-1).deliver().forward).toBeDefined();
});

describe('a pipeline POST', () => {
  const unknownField = Buffer.of(0xf8, 0x01, 0x2a);
  const post = wire.pipelinePost(Buffer.concat([wire.encodeMessage({ type: 2n }), unknownField]));

  test('gains a term that its sender left out, with a new length and its unknown fields', () => {
    const [frame] = feed(etcdCodec.open().dialer, post);
    const rewritten = Buffer.concat(frame.deliver({ term: MAX_UINT64 }).forward);
    const received = feed(etcdCodec.open().dialer, rewritten);
    expect(received.map(({ message }) => [message.type, message.term])).toEqual([['MsgProp', MAX_UINT64]]);
    expect(rewritten.includes(unknownField)).toBe(true);
  });

  test('can have a refusal added and taken away, and is never repeated', () => {
    const frameOf = (bytes) => feed(etcdCodec.open().dialer, bytes)[0];
    const rewrite = (frame, reject) => frameOf(Buffer.concat(frame.deliver({ reject }).forward));
    const granted = frameOf(wire.pipelinePost(wire.encodeMessage({ type: 6n, term: 4n })));
    const refused = rewrite(granted, true);
    expect([granted, refused, rewrite(refused, false)].map(({ message }) => message.neutral)).toEqual(
      [false, true, false].map((reject) => ({ reject })),
    );
    expect(granted.isRepeatable).toBeUndefined();
  });

  test('that is dropped is answered by the proxy, and the next response still finds its request', () => {
    const { dialer, listener } = etcdCodec.open();
    const [frame] = dialer.write(post);
    expect(frame.drop()).toEqual({ reply: Buffer.from('HTTP/1.1 204 No Content\r\n\r\n') });
    dialer.write(wire.streamRequest('message'));
    const body = wire.chunked(wire.sized(wire.encodeMessage({ type: 5n, term: 4n })), [1000]);
    expect(messagesIn(listener.write(Buffer.concat([wire.STREAM_RESPONSE, body])))).toMatchObject([
      { class: 'vote' },
    ]);
  });
});

describe('a snapshot', () => {
  const message = wire.sized(wire.encodeMessage({ type: 7n, term: 3n }));
  const postOf = (database, lengths) =>
    Buffer.concat([
      wire.SNAPSHOT_HEAD,
      wire.chunked(Buffer.concat([message, database]), lengths),
      wire.LAST_CHUNK,
    ]);

  test('passes as it arrives, long before its end', () => {
    const { dialer } = etcdCodec.open();
    const start = Buffer.concat([wire.SNAPSHOT_HEAD, Buffer.from('7fffffff\r\n'), message]);
    expect(forwarded(dialer.write(start)).equals(start)).toBe(true);
    const part = Buffer.alloc(65_536, 7);
    expect(dialer.write(part)[0].deliver().forward[0].buffer).toBe(part.buffer);
  });

  test('keeps its whole database when its term is rewritten', () => {
    const holds = (size, term, chunkLengths, readLengths) => {
      const [frame, ...body] = feed(
        etcdCodec.open().dialer,
        postOf(Buffer.alloc(size, 7), chunkLengths),
        readLengths,
      );
      const rewritten = Buffer.concat([...frame.deliver({ term }).forward, forwarded(body)]);
      const received = feed(etcdCodec.open().dialer, rewritten);
      expect(messagesIn(received)).toMatchObject([{ type: 'MsgSnap', term, fields: { dbBytes: size } }]);
      expect(received.at(-1).endsBody).toBe(true);
    };
    fc.assert(fc.property(fc.nat(3000), terms, splittings, splittings, holds), SEEDED);
  });

  test('that is dropped takes its database with it, and is answered at its end', () => {
    const [frame, ...body] = feed(etcdCodec.open().dialer, postOf(Buffer.alloc(500), [100]));
    const outputs = [frame.drop(), ...body.map((piece) => piece.deliver())];
    expect(outputs.filter(({ forward }) => forward)).toEqual([]);
    expect(outputs.findIndex(({ reply }) => reply)).toBe(outputs.length - 1);
  });
});

test('truncated, oversized and random bytes pass unchanged', () => {
  const starts = [
    Buffer.of(),
    wire.STREAM_RESPONSE,
    Buffer.concat([wire.STREAM_RESPONSE, Buffer.from('ffff\r\n')]),
  ];
  const parts = fc.oneof(
    fc.uint8Array({ maxLength: 30 }),
    fc.constantFrom(
      Buffer.of(1),
      Buffer.of(2),
      wire.u64(MAX_UINT64),
      wire.u64(2 ** 29),
      wire.u64(5),
      wire.SNAPSHOT_HEAD,
    ),
  );
  const holds = (kind, start, noise, lengths) => {
    const bytes = Buffer.concat([start, ...noise]);
    expect(forwarded(readStream(kind, bytes, lengths)).equals(bytes)).toBe(true);
    expect(
      forwarded(feed(etcdCodec.open().dialer, Buffer.concat(noise), lengths)).equals(Buffer.concat(noise)),
    ).toBe(true);
  };
  fc.assert(
    fc.property(
      fc.constantFrom('msgapp', 'message'),
      fc.constantFrom(...starts),
      fc.array(parts),
      splittings,
      holds,
    ),
    {
      ...SEEDED,
      numRuns: 1000,
    },
  );
});

test('a frame that claims more than etcd allows is given up at once', () => {
  const pieces = readStream(
    'message',
    Buffer.concat([wire.STREAM_RESPONSE, wire.chunked(wire.u64(2 ** 40), [8])]),
  );
  expect(warningsIn(pieces)).toEqual([`a frame claims ${2 ** 40} bytes, more than etcd allows`]);
});
