// A deliberately broken front for the etcd on this host. It passes every call on, and spoils each watch in one way.
import { connect, createServer } from 'node:http2';

const [port, flawOffset] = process.argv.slice(2).map(Number);

/** The last byte of a watch response ends its last value, or the revision of a delete. */
const withOtherValue = (response) =>
  Buffer.concat([response.subarray(0, -1), Buffer.of(response.at(-1) ^ 1)]);

/** What is sent in place of three responses that carry events. */
const FLAWS = [
  ([a, , c]) => [a, c],
  ([a, b, c]) => [a, b, b, c],
  ([a, b, c]) => [b, a, c],
  ([a, b, c]) => [a, withOtherValue(b), c],
];
let spoiled = flawOffset;

/** Calls `onMessage` with each gRPC message and its five bytes of framing. */
function onMessages(stream, onMessage) {
  let rest = Buffer.alloc(0);
  stream.on('data', (bytes) => {
    rest = Buffer.concat([rest, bytes]);
    while (rest.length >= 5 && rest.length >= 5 + rest.readUInt32BE(1)) {
      const size = 5 + rest.readUInt32BE(1);
      onMessage(rest.subarray(0, size));
      rest = rest.subarray(size);
    }
  });
}

/**
 * Only a stream's first request is passed on, so that it has one watch and no progress notifications. The first
 * response only says that the watch exists. The stream ends after its flaw, so that another begins.
 */
function spoilWatch(upstream, stream) {
  let requests = 0;
  onMessages(stream, (request) => ++requests === 1 && upstream.write(request));
  const responses = [];
  onMessages(upstream, (response) => {
    if (responses.push(response) !== 4) return;
    stream.end(Buffer.concat([responses[0], ...FLAWS[spoiled++ % FLAWS.length](responses.slice(1))]));
  });
}

function relay(etcd, stream, headers) {
  let trailers = { 'grpc-status': '14' };
  const upstream = etcd.request(headers);
  const isWatch = headers[':path'].endsWith('/Watch');
  if (isWatch) spoilWatch(upstream, stream);
  else stream.pipe(upstream);
  stream.on('error', () => {}).on('close', () => upstream.close());
  stream.on('wantTrailers', () => stream.sendTrailers(trailers));
  upstream.on('error', () => stream.destroy()).on('trailers', (given) => (trailers = given));
  upstream.on('response', (answer) => {
    if (stream.destroyed) return;
    const isOnlyTrailers = 'grpc-status' in answer;
    stream.respond(answer, { endStream: isOnlyTrailers, waitForTrailers: !isOnlyTrailers });
    if (!isOnlyTrailers && !isWatch) upstream.pipe(stream);
  });
}

createServer()
  .on('session', (session) => {
    const etcd = connect('http://127.0.0.1:2379');
    etcd.on('error', () => {}).on('close', () => session.destroy());
    session.on('error', () => {}).on('close', () => etcd.destroy());
    session.on('stream', (stream, headers) =>
      etcd.destroyed ? stream.destroy() : relay(etcd, stream, headers),
    );
  })
  .listen(port);
