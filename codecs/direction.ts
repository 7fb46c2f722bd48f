import { messageOf } from '../model/errors.ts';
import { sizeOf, verbatim, type Decoder, type Passage, type Piece } from './codec.ts';
import { Input, type Parser } from './input.ts';

/** Runs a parser over one direction of a connection. From the first thing that it cannot read, bytes pass as they are. */
export class Direction implements Decoder {
  readonly input = new Input();
  /**
   * Set while a drop or a rewrite has left the receiver's decoder in another state than the sender's encoder. Raw bytes would then be
   * misread, so the connection is closed instead: the proxy must never cause the bug.
   */
  diverged = false;
  #parser: Parser<never> | undefined;
  #pieces: Piece[] = [];

  constructor(parse: (direction: Direction) => Parser<never>) {
    this.#parser = parse(this);
  }

  emit(piece: Piece): void {
    this.#pieces.push(piece);
  }

  /** Passes on, as they came, the bytes that were read since the last cut. */
  pass(): void {
    this.emit(verbatim(this.input.cut()));
  }

  write(bytes: Buffer): Piece[] {
    this.input.push(bytes);
    if (!this.#parser) return this.end();
    try {
      this.#parser.next();
    } catch (error) {
      this.#parser = undefined;
      this.emit({ ...this.#unread(), warning: messageOf(error) });
    }
    const pieces = this.#pieces;
    this.#pieces = [];
    return pieces;
  }

  end(): Piece[] {
    const rest = this.#unread();
    return rest.size > 0 ? [rest] : [];
  }

  #unread(): Passage {
    const raw = this.input.cutAll();
    return {
      kind: 'bytes',
      size: sizeOf(raw),
      deliver: () => (this.diverged ? { close: true } : { forward: raw }),
    };
  }
}
