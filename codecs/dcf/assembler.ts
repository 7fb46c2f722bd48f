import { HEALTH_CHECKS } from './commands.ts';
import { FLAGS, unbatch, type Packet } from './packet.ts';

/** A message that is longer than this passes unread. */
const MOST_PENDING_BYTES = 64 * 1024 * 1024;

/** They come every second, and by then the receiver has given up on a message whose fragments stopped. */
const HEALTH_CHECKS_OF_PATIENCE = 2;

/** The packets of one message, in order. */
export interface Parcel {
  readonly packets: [Packet, ...Packet[]];
  /** Unset if its sender broke off, or began it on an earlier connection. */
  isWhole: boolean;
  isBatched: boolean;
}

export interface Assembly {
  /** The packets as they came, with their batches. */
  readonly sent: readonly Packet[];
  /** In the order in which they ended, which is how the receiver takes them. */
  readonly parcels: readonly Parcel[];
}

/** Takes batches apart and joins fragments. Frames among fragments wait for them, to keep their place on the wire. */
export class Assembler {
  readonly #unfinished = new Map<string, Parcel>();
  #sent: Packet[] = [];
  #parcels: Parcel[] = [];
  #pendingBytes = 0;
  #healthChecksSinceFragment = 0;

  /** Returns all that has gathered, once no message is left half sent. */
  add(sent: Packet): Assembly | undefined {
    for (const packet of unbatch(sent)) this.#sort(packet, packet !== sent);
    this.#sent.push(sent);
    this.#pendingBytes += sent.size;
    const isWorthWaiting =
      this.#unfinished.size > 0 &&
      this.#pendingBytes <= MOST_PENDING_BYTES &&
      this.#healthChecksSinceFragment < HEALTH_CHECKS_OF_PATIENCE;
    return isWorthWaiting ? undefined : this.finish();
  }

  finish(): Assembly {
    const assembly = { sent: this.#sent, parcels: [...this.#parcels, ...this.#unfinished.values()] };
    this.#unfinished.clear();
    this.#sent = [];
    this.#parcels = [];
    this.#pendingBytes = 0;
    return assembly;
  }

  #sort(packet: Packet, isBatched: boolean): void {
    if (!(packet.flags & (FLAGS.moreData | FLAGS.lastFragment))) {
      if (HEALTH_CHECKS.includes(packet.command)) this.#healthChecksSinceFragment++;
      this.#parcels.push({ packets: [packet], isWhole: true, isBatched });
      return;
    }
    this.#healthChecksSinceFragment = 0;
    const key = `${packet.source} ${packet.stream} ${packet.serial}`;
    let parcel = this.#unfinished.get(key);
    if (parcel) parcel.packets.push(packet);
    else this.#unfinished.set(key, (parcel = { packets: [packet], isWhole: false, isBatched }));
    parcel.isBatched ||= isBatched;
    if (!(packet.flags & FLAGS.lastFragment)) return;
    parcel.isWhole = parcel.packets.every(({ fragment }, place) => fragment === place);
    this.#unfinished.delete(key);
    this.#parcels.push(parcel);
  }
}
