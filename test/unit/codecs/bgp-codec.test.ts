/** The BGP codec, on bytes written out by hand from the RFCs and on random routes. Real routers are in bird.test.ts. */
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decode } from '../../../api/offline/decode.ts';
import { decodeAttributes } from '../../../codecs/bgp/attributes.ts';
import { encodeMessage, HEADER_BYTES, KEEPALIVE, MessageSplitter } from '../../../codecs/bgp/framing.ts';
import { bgpCodec } from '../../../codecs/bgp/index.ts';
import { decodeOpen, encodeOpen, USUAL_DIALECT, type Open } from '../../../codecs/bgp/open.ts';
import { ReceivedRoutes } from '../../../codecs/bgp/received-routes.ts';
import { decodeUpdate, encodeAnnouncements, encodeWithdrawals } from '../../../codecs/bgp/update.ts';
import type { Frame } from '../../../codecs/codec.ts';
import {
  ADDRESS_BITS,
  FAMILIES,
  formatPath,
  formatPrefix,
  parseAddress,
  parsePrefix,
  pathOf,
  prefixOf,
  type Route,
} from '../../../model/bgp.ts';
import { recordMessage } from '../../../model/records/trace.ts';
import { encodeAttributes, encodeEndOfTable, encodeNotification } from '../../support/bgp-wire.ts';
import { feed, forwarded, messagesIn, SEEDED, splittings, warningsIn } from '../../support/codecs.ts';
import { folderWith } from '../../support/files.ts';

const hex = (text: string) => Buffer.from(text.replaceAll(/\s/g, ''), 'hex');
const bodyOf = (message: Buffer) => message.subarray(HEADER_BYTES);

const OPEN: Open = { as: 64500, holdSeconds: 90, routerId: 1, families: FAMILIES, hasFourByteAs: true };

function route(prefix: string, ...path: number[]): Route {
  const nextHop = parseAddress('192.0.2.1');
  return { prefix: parsePrefix(prefix)!, attributes: { origin: 'igp', path: pathOf(path), nextHop } };
}

const [uint16, uint32] = [fc.nat(0xffff), fc.integer({ min: 0, max: 0xffff_ffff })];
const optional = <Value>(value: fc.Arbitrary<Value>) => fc.option(value, { nil: undefined });
const some = <Value>(value: fc.Arbitrary<Value>) => fc.array(value, { minLength: 1, maxLength: 70 });

/** Routes of one family that share their attributes. */
const routeLists = fc.constantFrom(...FAMILIES).chain((family) => {
  const bits = ADDRESS_BITS[family];
  const address = fc.bigInt(0n, 2n ** BigInt(bits) - 1n).map((address) => ({ family, address }));
  const segment = fc.record({
    kind: fc.constantFrom('sequence', 'set'),
    numbers: some(fc.oneof(uint16, uint32)),
  });
  const attributes = fc.record({
    origin: fc.constantFrom('igp', 'egp', 'incomplete'),
    path: fc.array(segment, { maxLength: 3 }),
    nextHop: address,
    med: optional(uint32),
    localPreference: optional(uint32),
    communities: optional(some(fc.tuple(uint16, uint16))),
    extendedCommunities: optional(some(fc.bigInt(0n, 2n ** 64n - 1n))),
    largeCommunities: optional(some(fc.tuple(uint32, uint32, uint32))),
  });
  const prefixes = fc.array(fc.tuple(address, fc.nat(bits)), { minLength: 1, maxLength: 900, size: 'large' });
  return fc
    .tuple(attributes, prefixes)
    .map(([attributes, all]): Route[] => all.map((each) => ({ prefix: prefixOf(...each), attributes })));
});

describe('the wire format', () => {
  test('routes and withdrawals come back as they were sent, in every dialect and within its limit', () => {
    const dialects = fc.record({
      hasFourByteAs: fc.boolean(),
      pathIds: fc.subarray([...FAMILIES]),
      mostBytes: fc.constantFrom(4096, 65_535),
    });
    fc.assert(
      fc.property(routeLists, dialects, (plain, dialect) => {
        const hasIds = dialect.pathIds.includes(plain[0].prefix.family);
        const routes = plain.map((each, pathId) => (hasIds ? { ...each, pathId } : each));
        const messages = [...encodeAnnouncements(routes, dialect), ...encodeWithdrawals(routes, dialect)];
        const updates = messages.map((message) => decodeUpdate(bodyOf(message), dialect));
        const announced = updates.flatMap((update) => update.announced);
        const destinations = routes.map(({ prefix, pathId }) => ({ prefix, pathId }));
        expect(announced.at(-1)?.attributes).toEqual(routes[0].attributes);
        expect(announced.map(({ prefix, pathId }) => ({ prefix, pathId }))).toEqual(destinations);
        expect(updates.flatMap((update) => update.withdrawn)).toEqual(destinations);
        expect(Math.max(...messages.map(({ length }) => length))).toBeLessThanOrEqual(dialect.mostBytes);
        expect(decodeAttributes(encodeAttributes(routes[0].attributes))).toEqual(routes[0].attributes);
      }),
      { ...SEEDED, numRuns: 60 },
    );
  });

  test('the hops that old routers added are put before the four-byte path', () => {
    // AS_PATH is 100 200 23456, and AS4_PATH is 200 70000.
    const body = hex('0000 001c 40010100 400208 0203 0064 00c8 5ba0 c0110a 0202 000000c8 00011170 080a');
    const [{ attributes }] = decodeUpdate(body, { ...USUAL_DIALECT, hasFourByteAs: false }).announced;
    expect(formatPath(attributes.path)).toBe('100 200 70000');
  });

  test("the bits after a prefix's length are ignored", () => {
    expect(
      decodeUpdate(hex('0003 0c 0aff 0000')).withdrawn.map(({ prefix }) => formatPrefix(prefix)),
    ).toEqual(['10.240.0.0/12']);
  });

  test.each(FAMILIES)('an empty UPDATE ends the %s table', (family) => {
    expect(decodeUpdate(bodyOf(encodeEndOfTable(family))).endOfTable).toBe(family);
  });

  test('an OPEN keeps a four-byte AS and its capabilities, and may have long parameters or none', () => {
    const open = { ...OPEN, as: 4_200_000_000, hasExtendedMessages: true, sendsPathIds: ['ipv6' as const] };
    expect(decodeOpen(bodyOf(encodeOpen(open)))).toMatchObject({ ...open, receivesPathIds: [] });
    expect(decodeOpen(hex('04 5ba0 005a 00000001 ff ff 0009 02 0006 4104 00011170')).as).toBe(70_000);
    expect(decodeOpen(hex('04 0064 005a 00000001 00'))).toMatchObject({ as: 100, families: ['ipv4'] });
  });

  test.each(['10.0.0.1/8', '10.0.0.0/33', '10/8', '010.0.0.0/8', 'fe80::%1/64', '10.0.0.0'])(
    '%s is no prefix',
    (text) => expect(parsePrefix(text)).toBeUndefined(),
  );
});

describe('the codec', () => {
  const stream = Buffer.concat([
    encodeOpen(OPEN),
    KEEPALIVE,
    ...encodeAnnouncements([route('203.0.113.0/24', 64500, 70_000)]),
    encodeNotification({ code: 4, subcode: 0, data: Buffer.of() }),
  ]);

  test('gives the same messages and the same bytes however the stream is cut', () => {
    fc.assert(
      fc.property(splittings, (lengths) => {
        const pieces = feed(bgpCodec.open().dialer, stream, lengths);
        expect(forwarded(pieces)).toEqual(stream);
        expect(messagesIn(pieces)).toMatchObject([
          { type: 'OPEN', sender: 'AS64500', fields: { routerId: '0.0.0.1', families: 'ipv4 ipv6' } },
          { type: 'KEEPALIVE' },
          { type: 'UPDATE', fields: { prefixes: '203.0.113.0/24', path: '64500 70000', originAs: 70_000 } },
          { type: 'NOTIFICATION', fields: { error: 'hold timer expired (4/0)' } },
        ]);
      }),
      SEEDED,
    );
  });

  test('forwards any body unchanged, and goes on after one that it cannot read', () => {
    fc.assert(
      fc.property(
        fc.constantFrom('OPEN', 'UPDATE', 'NOTIFICATION', 'ROUTE-REFRESH'),
        fc.uint8Array(),
        (type, body) => {
          const bytes = Buffer.concat([encodeMessage(type, body), KEEPALIVE]);
          const pieces = feed(bgpCodec.open().dialer, bytes);
          expect(forwarded(pieces)).toEqual(bytes);
          expect(messagesIn(pieces).map((message) => message.type)).toEqual([type, 'KEEPALIVE']);
        },
      ),
      SEEDED,
    );
    const [message] = messagesIn(feed(bgpCodec.open().dialer, encodeMessage('UPDATE', hex('0001 21 0000'))));
    expect(message.fields.malformed).toBe('an ipv4 prefix has the length 33');
  });

  test('passes what is not BGP, with a warning', () => {
    const bytes = Buffer.from('GET / HTTP/1.1\r\nHost: a\r\n\r\n');
    const pieces = feed(bgpCodec.open().dialer, bytes);
    expect([forwarded(pieces), warningsIn(pieces)]).toEqual([bytes, ['a BGP message lacks its marker']]);
  });

  test('cuts out a dropped message, but ends the connection for a dropped OPEN', () => {
    const frames = feed(bgpCodec.open().dialer, stream) as Frame[];
    expect(frames.map((frame) => frame.drop().close)).toEqual([true, false, false, false]);
  });

  test.each([
    ['takes', FAMILIES, '10.0.0.0/8#7'],
    ['does not take', [], '10.0.0.0/8'],
  ])('decode reads the dialer in the light of a listener that %s path ids', async (_, pathIds, prefixes) => {
    const updates = encodeAnnouncements([{ ...route('10.0.0.0/8', 1), pathId: 7 }], {
      ...USUAL_DIALECT,
      pathIds,
    });
    const folder = folderWith({
      dialer: Buffer.concat([encodeOpen({ ...OPEN, sendsPathIds: FAMILIES }), ...updates]),
      listener: encodeOpen({ ...OPEN, receivesPathIds: pathIds }),
    });
    const seen = [];
    const files = { dialer: join(folder, 'dialer'), listener: join(folder, 'listener') };
    for await (const { fields } of decode({ codec: 'bgp', ...files })) seen.push(fields.prefixes);
    expect(seen).toEqual([undefined, prefixes, undefined]);
  });

  test('a speaker gets whole messages however the stream is cut', () => {
    const splitter = new MessageSplitter();
    const types = [...stream].flatMap((byte) => splitter.push(Buffer.of(byte))).map(({ type }) => type);
    expect(types).toEqual(['OPEN', 'KEEPALIVE', 'UPDATE', 'NOTIFICATION']);
  });
});

test("each peer's routes follow what was delivered, and go with their connection", () => {
  const received = new ReceivedRoutes('router');
  const send = (
    connection: number,
    messages: Buffer[],
    { from = 'peer', to = 'router', isLost = false } = {},
  ) => {
    for (const message of messagesIn(feed(bgpCodec.open().dialer, Buffer.concat(messages)))) {
      const record = recordMessage(message, { ms: 0, from, to, id: 0, connection }, false);
      received.add({ ...record, deliveredMs: isLost ? undefined : 1 });
    }
    return received.peers().flatMap(({ routes }) => routes.map(({ prefix }) => formatPrefix(prefix)));
  };
  const [a, b, c] = ['10.0.0.0/8', '11.0.0.0/8', '12.0.0.0/8'];
  const announce = (...prefixes: string[]) => encodeAnnouncements(prefixes.map((prefix) => route(prefix, 1)));

  expect(send(0, [encodeOpen(OPEN), ...announce(a, b, a)])).toEqual([b, a]);
  expect(send(0, announce(c), { isLost: true })).toEqual([b, a]);
  expect(send(0, announce(c), { from: 'router', to: 'peer' })).toEqual([b, a]);
  expect(send(0, encodeWithdrawals([route(b)]))).toEqual([a]);
  // The loser of two connections that were dialled at once.
  const cease = encodeNotification({ code: 6, subcode: 7, data: Buffer.of() });
  expect(send(1, [encodeOpen(OPEN), cease])).toEqual([a]);
  expect(send(2, [encodeOpen(OPEN), ...announce(c)])).toEqual([c]);
  expect(send(2, [cease], { from: 'router', to: 'peer' })).toEqual([]);
});
