import { decodeOpen, dialectOf, USUAL_DIALECT, type Dialect, type Open } from './open.ts';

/** The OPENs of one connection, without both of which its UPDATEs cannot be read. Its ends have any two names. */
export class Peering {
  readonly #opens = new Map<string, Open>();

  noteOpen(sender: string, body: Buffer): Open {
    const open = decodeOpen(body);
    this.#opens.set(sender, open);
    return open;
  }

  openOf(sender: string): Open | undefined {
    return this.#opens.get(sender);
  }

  /** A recording that starts after the OPENs is taken to be in the usual dialect. */
  dialect(sender: string, receiver: string): Dialect {
    const [own, other] = [this.#opens.get(sender), this.#opens.get(receiver)];
    return own && other ? dialectOf(own, other) : USUAL_DIALECT;
  }
}
