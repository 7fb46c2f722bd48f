import { messageOf } from '../../model/errors.ts';
import type { Fields } from '../../model/message.ts';
import { sizeOf } from '../codec.ts';
import type { Decoder, Frame, Output, Piece, Rewrite } from '../codec.ts';
import { Direction } from '../direction.ts';
import type { Parser } from '../input.ts';
import { Assembler } from './assembler.ts';
import type { Assembly, Parcel } from './assembler.ts';
import { HEALTH_CHECKS } from './commands.ts';
import { isCompressed, plainBodyOf } from './compression.ts';
import { describe } from './describe.ts';
import { readGreeting } from './handshake.ts';
import { bytesOf, readPacket, withPlainBody } from './packet.ts';
import type { Packet } from './packet.ts';
import { Writer } from './writer.ts';

/** What one read from a socket may grow to. A few kilobytes of zstd can stand for gigabytes. */
const MOST_INFLATED_BYTES = 128 * 1024 * 1024;

/** Reads what a dialer sends, which is every message on its connection. */
export class DialerDecoder implements Decoder {
  readonly #direction = new Direction((direction) => this.#read(direction));
  readonly #assembler = new Assembler();
  readonly #writer = new Writer();
  #inflatedBytes = 0;

  write(bytes: Buffer): Piece[] {
    this.#inflatedBytes = 0;
    return this.#direction.write(bytes);
  }

  end(): Piece[] {
    return [...this.#piecesOf(this.#assembler.finish()), ...this.#direction.end()];
  }

  *#read(direction: Direction): Parser<never> {
    const emit = (assembly: Assembly): void => {
      for (const piece of this.#piecesOf(assembly)) direction.emit(piece);
    };
    yield* readGreeting(direction);
    try {
      for (;;) {
        const assembly = this.#assembler.add(yield* readPacket(direction.input));
        direction.input.cut();
        if (assembly) emit(assembly);
      }
    } finally {
      emit(this.#assembler.finish());
    }
  }

  #piecesOf({ sent, parcels }: Assembly): Piece[] {
    const run = { raw: bytesOf(sent), pieceCount: parcels.length };
    let batchHeaderBytes = sizeOf(run.raw) - sizeOf(parcels.flatMap(({ packets }) => bytesOf(packets)));
    return parcels.map((parcel, place): Piece => {
      const alone = bytesOf(parcel.packets);
      const size = sizeOf(alone) + batchHeaderBytes;
      batchHeaderBytes = 0;
      const deliver = (): Output => this.#writer.pass(run, place, alone);
      if (!parcel.isWhole) return { kind: 'bytes', size, deliver };
      if (HEALTH_CHECKS.includes(parcel.packets[0].command)) return { kind: 'keepalive', size, deliver };
      try {
        return { ...this.#frameOf(parcel, deliver), size };
      } catch (error) {
        // The frames around it are intact, so only this message goes unread.
        return { kind: 'bytes', size, deliver, warning: messageOf(error) };
      }
    });
  }

  #frameOf({ packets, isBatched }: Parcel, unchanged: () => Output): Omit<Frame, 'size'> {
    const [first, ...later] = packets;
    const start = this.#inflate(first);
    const body =
      later.length > 0 ? Buffer.concat([start, ...later.map((packet) => this.#inflate(packet))]) : start;
    const transport: Fields = {};
    if (isBatched) transport.batched = true;
    if (isCompressed(first)) transport.compressed = true;
    if (later.length > 0) transport.fragments = packets.length;
    const { message, fieldBytes, overwrite } = describe(first, body, transport);
    if (fieldBytes > start.length) throw new Error('a field lies outside the first fragment');

    const deliver = (rewrite?: Rewrite): Output => {
      if (!rewrite) return unchanged();
      const rewritten = Buffer.from(start);
      overwrite(rewritten, rewrite);
      // Inside a batch of compressed frames the receiver would lose a plain one, so it always goes alone.
      return this.#writer.write(bytesOf([withPlainBody(first, rewritten), ...later]));
    };
    return { kind: 'message', message, isRepeatable: true, deliver, drop: () => this.#writer.write([]) };
  }

  #inflate(packet: Packet): Buffer {
    if (!isCompressed(packet)) return packet.body;
    if (this.#inflatedBytes > MOST_INFLATED_BYTES) {
      throw new Error('compressed bodies grow to more than can be held');
    }
    const plain = plainBodyOf(packet);
    this.#inflatedBytes += plain.length;
    return plain;
  }
}
