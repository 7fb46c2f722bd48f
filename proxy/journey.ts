import type { Flight } from './flight.ts';
import type { Injector } from './injector.ts';
import { after, both, Lane } from './lane.ts';
import type { Wait } from './lane.ts';
import type { Pipe } from './pipe.ts';
import type { SystemFaults } from './system-faults.ts';

/**
 * Takes each message past its four trigger points. Where it waits decides who waits with it:
 *
 *     before send      the sender's outbox     all that the sender emits
 *     after send       the pipe's wire         the rest of that connection
 *     before receive   aside, or on the wire   nobody, where the transport allows overtaking
 *     after receive    the receiver's inbox    all further input of the receiver
 */
export class Journeys {
  readonly #outboxes = new Map<string, Lane>();
  readonly #inboxes = new Map<string, Lane>();

  constructor(
    private readonly reach: Injector['reach'],
    private readonly systemFaults: SystemFaults,
  ) {}

  begin(flight: Flight, pipe: Pipe): void {
    const deaths = this.systemFaults.deathsOf(flight.from);
    const hasDied = (): boolean => pipe.isSevered || this.systemFaults.deathsOf(flight.from) > deaths;
    laneOf(this.#outboxes, flight.from).run(() => {
      const hold = pipe.isOpen && !hasDied() ? this.reach('before', 'send', flight) : undefined;
      return after(hold?.until, () => void (hasDied() ? pipe.sever(flight) : this.#transmit(flight, pipe)));
    });
  }

  #transmit(flight: Flight, pipe: Pipe): void {
    const hold = pipe.isOpen ? this.reach('after', 'send', flight) : undefined;
    // The wait starts now, so that a message which queues behind another does not pay twice.
    const inFlight = both(hold?.until, this.systemFaults.latencyOf(flight.from));
    pipe.wire.run(() => after(inFlight, () => this.#arrive(flight, pipe)));
  }

  #arrive(flight: Flight, pipe: Pipe): Wait {
    const hold = pipe.isOpen ? this.reach('before', 'receive', flight) : undefined;
    const inbox = laneOf(this.#inboxes, flight.to);
    const crossed = after(hold?.until, () => pipe.cross(flight.frame));
    const entered = after(crossed, () => void inbox.run(() => this.#receive(flight, pipe, inbox)));
    return hold?.isOvertaken ? undefined : entered;
  }

  #receive(flight: Flight, pipe: Pipe, inbox: Lane): Wait {
    const received = (): Wait => this.reach('after', 'receive', flight)?.until;
    // A streamed body is written long after its message has left the inbox.
    if (flight.frame.hasBody) return void pipe.deliver(flight, () => inbox.run(received));
    let stall: Wait;
    pipe.deliver(flight, () => {
      stall = received();
    });
    return stall;
  }
}

function laneOf(lanes: Map<string, Lane>, node: string): Lane {
  let lane = lanes.get(node);
  if (!lane) lanes.set(node, (lane = new Lane()));
  return lane;
}
