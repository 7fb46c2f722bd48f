/**
 * As a server, Node's HTTP/2 gives up a connection on which a thousand calls are cancelled in quick succession, and
 * Node 20 has no way to turn that off. So it is never shown a reset, and we close those streams ourselves.
 */
import { constants, performServerHandshake } from 'node:http2';
import type { Http2Stream, ServerHttp2Session, ServerOptions } from 'node:http2';
import type { Socket } from 'node:net';
import { Duplex, Transform, type TransformCallback } from 'node:stream';

const PREFACE_BYTES = 24;
const HEAD_BYTES = 9;
const RST_STREAM = 3;
const RESET_BYTES = HEAD_BYTES + 4;

export function serve(socket: Socket, options: ServerOptions): ServerHttp2Session {
  const open = new Map<number, Http2Stream>();
  // The filter runs ahead of the session, so a reset may come before its stream.
  const resetEarly = new Set<number>();
  let newestId = 0;
  const reset = (id: number): void => {
    if (id > newestId) resetEarly.add(id);
    // What the stream already holds is read first.
    else setImmediate(() => open.get(id)?.close(constants.NGHTTP2_CANCEL));
  };
  // The end is not passed on: Node would then shut its wrapper down, and fail on the session's last write.
  const filtered = Duplex.from({
    readable: socket.pipe(new ResetFilter(reset), { end: false }),
    writable: socket,
  });
  socket.once('close', () => filtered.destroy());
  return performServerHandshake(filtered, options).on('stream', (stream) => {
    const id = stream.id ?? 0;
    newestId = Math.max(newestId, id);
    open.set(
      id,
      stream.once('close', () => open.delete(id)),
    );
    if (resetEarly.delete(id)) reset(id);
  });
}

/** Takes the RST_STREAM frames out of a client's bytes, and reports them instead. */
export class ResetFilter extends Transform {
  /** What is still to come of the frame that is passing. */
  #passing = PREFACE_BYTES;
  /** The start of a frame that cannot be told yet. */
  #kept: Buffer = Buffer.alloc(0);

  constructor(private readonly onReset: (streamId: number) => void) {
    super();
  }

  override _transform(chunk: Buffer, _: BufferEncoding, done: TransformCallback): void {
    const bytes = this.#kept.length > 0 ? Buffer.concat([this.#kept, chunk]) : chunk;
    let [start, next] = [0, this.#passing];
    while (next + HEAD_BYTES <= bytes.length) {
      const size = HEAD_BYTES + bytes.readUIntBE(next, 3);
      if (bytes[next + 3] === RST_STREAM && size === RESET_BYTES) {
        if (next + size > bytes.length) break;
        if (next > start) this.push(bytes.subarray(start, next));
        this.onReset(bytes.readUInt32BE(next + 5) % 2 ** 31);
        start = next + size;
      }
      next += size;
    }
    this.#passing = Math.max(0, next - bytes.length);
    this.#kept = bytes.subarray(next);
    const rest = bytes.subarray(start, next);
    done(null, rest.length > 0 ? rest : undefined);
  }
}
