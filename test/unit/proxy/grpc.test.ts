/** HTTP/2 and the gRPC codec together, between real endpoints: what each of them sees with and without faults. */
import { once } from 'node:events';
import { connect, constants } from 'node:http2';
import { createConnection, createServer } from 'node:net';
import { duplexPair, Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import grpc from '@grpc/grpc-js';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ResetFilter, serve } from '../../../proxy/transport/http2/resets.ts';
import { makeCertificates } from '../../support/certificates.ts';
import { grpcPair, NODE_ADDRESS, PARLIAMENT, proxyTo, until } from '../../support/grpc-pair.ts';

const minutes = (after_clause, more = {}) => ({ heading: { sitting: 3 }, after_clause, ...more });
const placesOf = (received) => received.map((each) => each.after_clause ?? each);

const frame = (type, flags, id, ...payload) =>
  Buffer.of(0, 0, payload.length, type, flags, 0, 0, 0, id, ...payload);

function debate(client) {
  const stream = client.Debate();
  const seen = { answers: [], status: undefined };
  stream.on('data', (answer) => seen.answers.push(answer)).on('error', () => undefined);
  stream.on('status', (status) => (seen.status = status));
  return Object.assign(seen, { stream });
}

describe.each([
  ['with no schema', undefined],
  ['with a schema', PARLIAMENT],
])('%s', (_, description) => {
  const [send, reply] = description
    ? ['before-leader-send', 'Answer']
    : ['before-follower-send', 'DecreeResponse'];

  test('metadata, statuses and large messages pass as they were sent', async () => {
    const { client, call, received, problems } = await grpcPair({
      description,
      handlers: {
        Canvass(call, done) {
          call.sendMetadata(call.metadata);
          done({ code: grpc.status.FAILED_PRECONDITION, details: 'not today: é', metadata: call.metadata });
        },
        Post: (_, done) => done({ code: grpc.status.NOT_FOUND, details: 'at once' }),
      },
    });
    const metadata = new grpc.Metadata();
    for (const value of [Buffer.of(0, 255), Buffer.of(1)]) metadata.add('seal-bin', value);
    const error = await call('Canvass', {}, metadata).catch((error) => error);
    expect(error).toMatchObject({ code: grpc.status.FAILED_PRECONDITION, details: 'not today: é' });
    expect(error.metadata.get('seal-bin')).toEqual(metadata.get('seal-bin'));
    await expect(call('Post', {})).rejects.toMatchObject({ code: grpc.status.NOT_FOUND, details: 'at once' });

    const wording = 'x'.repeat(20_000_000);
    await call('Decree', minutes(1, { clauses: [{ sitting: 3, wording }] }));
    expect(received[0].clauses[0].wording === wording).toBe(true);

    const talk = debate(client);
    for (let place = 1; place <= 500; place++) talk.stream.write(minutes(place));
    talk.stream.end();
    await until(() => talk.status);
    expect(talk.status.code).toBe(grpc.status.OK);
    expect(talk.answers).toHaveLength(500);
    expect(placesOf(received.slice(1, 501))).toEqual(Array.from({ length: 500 }, (_, place) => place + 1));
    expect(problems).toEqual([]);
  });

  test('mutual TLS is taken off, and put on again', async (context) => {
    const certificates = makeCertificates(context, { n1: 'DNS:n1', n2: 'DNS:n2' });
    const { call, messages } = await grpcPair({ description, certificates });
    expect(await call('Decree', minutes(1))).toMatchObject({ aye: true });
    expect(messages().map(({ type }) => type)).toEqual([description ? 'Minutes' : 'Decree', reply]);
  });

  test('a held call stalls no other on its connection', async () => {
    const { proxy, client, call, inject, received, messages } = await grpcPair({ description });
    inject(`  - { when: { at: ${send}, where: { method: parliament.v1.Chamber/Debate } }, inject: [hold] }`);
    const talk = debate(client);
    // More than any window of HTTP/2's allows.
    const clauses = [{ sitting: 3, wording: 'x'.repeat(1_000_000) }];
    for (let place = 1; place <= 30; place++) talk.stream.write(minutes(place, { clauses }));
    await until(() => messages().length > 16);
    await call('Decree', minutes(99));
    expect(placesOf(received)).toEqual([99]);
    await proxy.injections.heal();
    await until(() => talk.answers.length === 30);
    expect(placesOf(received).slice(1)).toEqual(Array.from({ length: 30 }, (_, place) => place + 1));
  });

  test('a drop ends its call as a broken connection would, and leaves no gap in a stream', async () => {
    const { client, call, inject, received } = await grpcPair({ description });
    const talk = debate(client);
    talk.stream.write(minutes(1));
    await until(() => talk.answers.length === 1);
    inject(`  - { when: { at: ${send}, from: n1 }, inject: [drop] }
  - { when: { at: ${send}, from: n1, where: { method: parliament.v1.Chamber/Decree } }, inject: [drop] }
  - { when: { at: before-follower-send, message: ${reply} }, inject: [drop] }`);
    talk.stream.write(minutes(2));
    talk.stream.write(minutes(3));
    await until(() => talk.status && received.includes('over'));
    expect(talk.status.code).toBe(grpc.status.UNAVAILABLE);
    await expect(call('Decree', minutes(4))).rejects.toMatchObject({ code: grpc.status.UNAVAILABLE });
    await expect(call('Decree', minutes(5))).rejects.toMatchObject({ code: grpc.status.UNAVAILABLE });
    await call('Decree', minutes(6));
    expect(placesOf(received)).toEqual([1, 'over', 5, 6]);
  });

  test('a partition keeps calls from both ends until it is mended', async () => {
    const { proxy, call, inject, received } = await grpcPair({ description });
    await call('Decree', minutes(1));
    inject('  - { when: { after: 0 }, inject: [{ partition: { node: n1 } }] }');
    await until(() => proxy.network.cuts.size > 0);
    const waiting = call('Decree', minutes(2));
    await expect(call('Decree', minutes(3), { deadline: Date.now() + 100 })).rejects.toMatchObject({
      code: grpc.status.DEADLINE_EXCEEDED,
    });
    expect(placesOf(received)).toEqual([1]);
    await proxy.injections.heal();
    expect(await waiting).toMatchObject({ aye: true });
  });

  test("a listener's death fails the calls under way, and then the connection", async () => {
    const { server, client, received } = await grpcPair({ description });
    const talk = debate(client);
    talk.stream.write(minutes(1));
    await until(() => received.length === 1);
    server.forceShutdown();
    await until(() => talk.status);
    expect(talk.status.code).not.toBe(grpc.status.OK);
    await until(() => client.getChannel().getConnectivityState(false) !== grpc.connectivityState.READY);
  });

  test('a reset reaches a connection with no call on it', async () => {
    const { client, call, inject } = await grpcPair({ description });
    await call('Decree', minutes(1));
    inject('  - { when: { after: 0 }, inject: [{ reset: { node: n1 } }] }');
    await until(() => client.getChannel().getConnectivityState(false) !== grpc.connectivityState.READY);
    expect(await call('Decree', minutes(2))).toMatchObject({ aye: true });
  });
});

test('a dialer that gives up its connection as it opens a call harms no other', async () => {
  const { address, call, problems } = await grpcPair();
  const [host, port] = address.split(':');
  const [settings, post, goAway] = [
    frame(4, 0, 0),
    frame(1, 4, 1, 0x83, 0x86, 0x84, 0x01, 1, 0x61),
    frame(7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2),
  ];
  const socket = createConnection(Number(port), host)
    .on('error', () => undefined)
    .resume();
  socket.write(Buffer.concat([Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'), settings, post, goAway]));
  await until(() => socket.closed);
  expect(await call('Decree', minutes(1))).toMatchObject({ aye: true });
  expect(problems).toEqual([]);
});

test('a message is rewritten for its receiver, compressed or not', async () => {
  const options = { 'grpc.default_compression_algorithm': grpc.compressionAlgorithms.gzip };
  const { call, inject, received } = await grpcPair({ description: PARLIAMENT, options });
  inject(`  - when: { at: before-leader-send, message: empty-append }
    inject: [{ term: { add: 4 } }, { index: { set: 8 } }, { commit: { add: 1 } }]
  - { when: { at: before-follower-send, message: empty-append-reply }, inject: [reject] }`);
  const written = { seconds: 5, nanos: 6 };
  const answer = await call(
    'Decree',
    minutes(1, { heading: { sitting: 3, speaker: 'n1' }, enacted: 1, written }),
  );
  expect(received).toMatchObject([
    { heading: { sitting: 7, speaker: 'n1' }, after_clause: 8, enacted: 2, written },
  ]);
  expect(answer).toMatchObject({ heading: { sitting: 7 }, aye: false });
});

test('a unary call is duplicated and overtaken, and a message in a stream never is', async () => {
  const { client, call, inject, received, messages } = await grpcPair({ description: PARLIAMENT });
  inject(`  - { when: { at: before-leader-send }, inject: [duplicate] }
  - { when: { at: before-leader-send }, inject: [{ reorder: { behind: 1, for: 1m } }] }`);
  const talk = debate(client);
  talk.stream.write(minutes(1));
  await until(() => talk.answers.length === 1);
  await call('Decree', minutes(2));
  await until(() => received.length === 3);
  const overtaken = call('Decree', minutes(3));
  await until(() => messages().some(({ fields }) => fields.after_clause === '3'));
  await Promise.all([overtaken, call('Decree', minutes(4))]);
  expect(placesOf(received)).toEqual([1, 2, 2, 4, 3]);
  expect(messages().flatMap(({ inOrder, fields }) => (inOrder ? [] : fields.after_clause))).toEqual([
    '2',
    '3',
    '4',
  ]);
});

describe('the frames that the listener gets', () => {
  const REQUEST = Buffer.of(0, 0, 0, 0, 2, 0x10, 14);
  const HOLD = '  - { when: { at: before-follower-send }, inject: [hold] }';

  /** A listener that never answers, and reads only the heads of frames. */
  async function callSilentListener(method, steps) {
    const frames = [];
    const listener = createServer((socket) => {
      socket.on('error', () => undefined).write(Buffer.of(0, 0, 0, 4, 0, 0, 0, 0, 0));
      let [bytes, start] = [Buffer.alloc(0), 24];
      socket.on('data', (more) => {
        for (bytes = Buffer.concat([bytes, more]); start + 9 <= bytes.length;) {
          const name = ['DATA', 'HEADERS', '', 'RST_STREAM'][bytes[start + 3]];
          if (name) frames.push(name, ...(bytes[start + 4] & 1 ? ['END_STREAM'] : []));
          start += 9 + bytes.readUIntBE(start, 3);
        }
      });
    });
    await once(listener.listen(0, NODE_ADDRESS), 'listening');
    onTestFinished(() => void listener.close());
    const proxied = await proxyTo(listener.address().port, PARLIAMENT);
    proxied.inject(steps);
    const session = connect(`http://${proxied.address}`).on('error', () => undefined);
    onTestFinished(() => session.destroy());
    const head = { ':path': `/parliament.v1.Chamber/${method}`, 'content-type': 'application/grpc' };
    const stream = session.request({ ':method': 'POST', ...head }, { waitForTrailers: true });
    return { ...proxied, frames, session, stream: stream.on('error', () => undefined) };
  }

  test('any number of calls may be cancelled on one connection', async () => {
    const { frames, session } = await callSilentListener('Gossip', '  []');
    const goneAway = [];
    session.on('goaway', (code) => goneAway.push(code));
    const countOf = (name) => frames.filter((frame) => frame === name).length;
    for (let cancelled = 100; cancelled <= 2000 && goneAway.length === 0; cancelled += 100) {
      const streams = Array.from({ length: 100 }, () =>
        session.request({ ':method': 'POST' }).on('error', () => undefined),
      );
      await until(() => goneAway.length > 0 || countOf('HEADERS') > cancelled);
      for (const stream of streams) stream.close(constants.NGHTTP2_CANCEL);
    }
    expect(goneAway).toEqual([]);
    await until(() => countOf('RST_STREAM') === 2000);
  });

  test('a unary call waits as a whole, and arrives although its sender has gone', async () => {
    const { proxy, frames, session, stream, messages } = await callSilentListener('Canvass', HOLD);
    stream.write(REQUEST);
    await until(() => messages().length === 1);
    session.destroy();
    await once(session, 'close');
    expect(frames).toEqual([]);
    await proxy.injections.heal();
    await until(() => frames.includes('RST_STREAM'));
    expect(frames).toEqual(['HEADERS', 'DATA', 'END_STREAM', 'RST_STREAM']);
  });

  test.each(['a drop', 'a cancellation', 'a death'])(
    'a stream cut off by %s never looks whole',
    async (cause) => {
      const steps = '  - { when: { at: before-follower-send, where: { bytes: 0 } }, inject: [drop] }';
      const { frames, session, stream } = await callSilentListener('Gossip', steps);
      stream.write(REQUEST);
      await until(() => frames.includes('DATA'));
      if (cause === 'a drop') stream.on('wantTrailers', () => stream.sendTrailers({})).end(Buffer.alloc(5));
      else if (cause === 'a cancellation') stream.close(constants.NGHTTP2_CANCEL);
      else session.destroy();
      await until(() => frames.includes('RST_STREAM'));
      expect(frames).toEqual(['HEADERS', 'DATA', 'RST_STREAM']);
    },
  );
});

test('a reset that is read before the session has seen its stream still closes it', async () => {
  const [near, far] = duplexPair();
  const session = serve(far, {}).on('error', () => undefined);
  onTestFinished(() => void far.destroy());
  const closed = [];
  session.on('stream', (stream) => stream.on('close', () => closed.push(stream.rstCode)));
  near
    .resume()
    .write(
      Buffer.concat([
        Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'),
        frame(4, 0, 0),
        frame(3, 0, 1, 0, 0, 0, 8),
      ]),
    );
  await once(session, 'remoteSettings');
  await new Promise(setImmediate);
  near.write(frame(1, 4, 1, 0x83, 0x86, 0x84, 0x01, 1, 0x61));
  await until(() => closed.length > 0);
  expect(closed).toEqual([constants.NGHTTP2_CANCEL]);
});

test('only resets are taken out of the frames, however those are split', async () => {
  const frame = fc.record({
    type: fc.constantFrom(0, 1, 3),
    id: fc.integer({ min: 1, max: 200 }),
    body: fc.uint8Array(),
  });
  const bytesOf = (frames) =>
    Buffer.concat([
      Buffer.alloc(24, 3),
      ...frames.flatMap(({ type, id, body }) => {
        const payload = type === 3 ? Buffer.alloc(4) : body;
        return [Buffer.of(0, 0, payload.length, type, 0, 0, 0, 0, id), payload];
      }),
    ]);
  const property = fc.asyncProperty(
    fc.array(frame),
    fc.integer({ min: 1, max: 40 }),
    async (frames, step) => {
      const [bytes, resets] = [bytesOf(frames), []];
      const chunks = Array.from({ length: Math.ceil(bytes.length / step) }, (_, n) =>
        bytes.subarray(n * step, (n + 1) * step),
      );
      const passed = await buffer(Readable.from(chunks).pipe(new ResetFilter((id) => resets.push(id))));
      expect(passed).toEqual(bytesOf(frames.filter(({ type }) => type !== 3)));
      expect(resets).toEqual(frames.filter(({ type }) => type === 3).map(({ id }) => id));
    },
  );
  await fc.assert(property, { seed: 1 });
});
