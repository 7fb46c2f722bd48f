/** Our end of one of a clone's peerings. */
import type { Duplex } from 'node:stream';
import { KEEPALIVE, MessageSplitter, type RawMessage } from '../../codecs/bgp/framing.ts';
import { decodeNotification } from '../../codecs/bgp/notification.ts';
import { decodeOpen, dialectOf, encodeOpen, USUAL_DIALECT } from '../../codecs/bgp/open.ts';
import type { Dialect, Open } from '../../codecs/bgp/open.ts';
import { decodeUpdate, encodeAnnouncements, encodeWithdrawals } from '../../codecs/bgp/update.ts';
import type { Update } from '../../codecs/bgp/update.ts';
import type { Destination, Route } from '../../model/bgp.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';

/** Who we say we are, on a connection that is new. */
export type Identity = Pick<Open, 'as' | 'routerId'>;

/** What was agreed, on a peering that is established already. */
export interface Agreement {
  readonly sending: Dialect;
  readonly receiving: Dialect;
}

export class Speaker {
  /** Called for each UPDATE that the clone sends. While it is unset, UPDATEs are not even decoded. */
  onUpdate: ((update: Update) => void) | undefined;
  #agreement: Agreement = { sending: USUAL_DIALECT, receiving: USUAL_DIALECT };
  #whyEnded: string | undefined;

  constructor(
    private readonly stream: Duplex,
    private readonly start: Identity | Agreement,
  ) {
    if ('sending' in start) this.#agreement = start;
    const splitter = new MessageSplitter();
    stream.on('data', (bytes: Buffer) => {
      try {
        for (const message of splitter.push(bytes)) this.#take(message);
      } catch (error) {
        this.#whyEnded ??= messageOf(error);
      }
    });
    stream.on('error', (error) => (this.#whyEnded ??= error.message));
    stream.on('end', () => (this.#whyEnded ??= 'the connection was closed'));
  }

  get hasEnded(): boolean {
    return this.#whyEnded !== undefined;
  }

  throwIfEnded(): void {
    if (this.hasEnded) throw new EnvironmentError(`the clone ended a peering: ${this.#whyEnded}`);
  }

  /** Throws if the route's attributes do not fit in a message. */
  encode(route: Route): Buffer {
    return Buffer.concat(encodeAnnouncements([route], this.#agreement.sending));
  }

  announce(routes: readonly Route[]): void {
    this.stream.write(Buffer.concat(encodeAnnouncements(routes, this.#agreement.sending)));
  }

  withdraw(destinations: readonly Destination[]): void {
    this.stream.write(Buffer.concat(encodeWithdrawals(destinations, this.#agreement.sending)));
  }

  #take({ type, body }: RawMessage): void {
    if (type === 'OPEN' && 'as' in this.start) this.#answer(decodeOpen(body), this.start);
    // Answering each KEEPALIVE keeps the peering up without a timer.
    else if (type === 'KEEPALIVE') this.stream.write(KEEPALIVE);
    else if (type === 'UPDATE') this.onUpdate?.(decodeUpdate(body, this.#agreement.receiving));
    else if (type === 'NOTIFICATION') this.#whyEnded ??= decodeNotification(body).error;
  }

  #answer(theirs: Open, identity: Identity): void {
    const { holdSeconds, families, hasFourByteAs, hasExtendedMessages } = theirs;
    const ours = { ...identity, holdSeconds, families, hasFourByteAs, hasExtendedMessages };
    this.#agreement = { sending: dialectOf(ours, theirs), receiving: dialectOf(theirs, ours) };
    this.stream.write(Buffer.concat([encodeOpen(ours), KEEPALIVE]));
  }
}
