import { Duplex, Transform } from 'node:stream';
import type { Socket } from 'node:net';

/** The last 16 bytes of a run of 0xff. Only an extended message can have a length that starts with one more. */
const MARKER = /\xff{16}[^\xff]/;

/** A clone first writes the rest of whatever message the router had half sent. This leaves that out. */
export function fromNextMessage(socket: Socket): Duplex {
  let skipped: string | undefined = '';
  const readable = new Transform({
    transform(bytes: Buffer, _, done) {
      if (skipped === undefined) return done(null, bytes);
      skipped += bytes.toString('latin1');
      const start = skipped.search(MARKER);
      if (start < 0) return done();
      const rest = Buffer.from(skipped.slice(start), 'latin1');
      skipped = undefined;
      done(null, rest);
    },
  });
  socket.on('error', (error) => readable.destroy(error));
  return Duplex.from({ readable: socket.pipe(readable), writable: socket });
}
