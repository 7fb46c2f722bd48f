/** Reads a connection from its middle. The library keeps its connections, so most captures miss their start. */
import type { Codec, Joined } from '../codec.ts';

/**
 * A response is known only by its place, so joining with one still to come would pair the rest wrongly. A request that
 * has no entries and travels alone is sent by an idle pipeline, or on a connection that awaits each response.
 */
export function join(codec: Codec, raftPrefix: number, bytes: Buffer): Joined | undefined {
  const open = (): Joined['decoders'] => {
    const decoders = codec.open();
    decoders.dialer.write(Buffer.of(raftPrefix));
    return decoders;
  };
  const [piece] = open().dialer.write(bytes);
  const isAlone = piece?.kind === 'message' && piece.size === bytes.length;
  return isAlone && piece.message.term !== undefined && piece.message.entries.length === 0
    ? { side: 'dialer', decoders: open() }
    : undefined;
}
