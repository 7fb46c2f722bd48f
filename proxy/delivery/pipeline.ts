import type { Flight } from './flight.ts';
import type { Injections } from '../injection/injections.ts';
import { after, both, Lane, type Wait } from './lane.ts';
import type { Network } from './network.ts';
import type { Pipe } from '../transport/pipe.ts';
import type { SystemFaults } from '../nemesis/system-faults.ts';

/**
 * Takes each message past its four trigger points. Where it waits decides who waits with it:
 *
 *     before send      the sender's outbox     all that the sender emits
 *     after send       the pipe's wire         the rest of that connection
 *     before receive   aside, or on the wire   nobody, where the transport allows overtaking
 *     after receive    the receiver's inbox    all further input of the receiver
 *
 * A hold keeps its messages on the wire, or aside if they may be overtaken. A reordered one waits aside.
 */
export class DeliveryPipeline {
  readonly #outboxes = new Map<string, Lane>();
  readonly #inboxes = new Map<string, Lane>();

  constructor(
    private readonly injections: Injections,
    private readonly systemFaults: SystemFaults,
    private readonly network: Network,
  ) {}

  carry(flight: Flight, pipe: Pipe): void {
    if (this.#canSkip(flight, pipe)) return pipe.deliver(flight);
    this.#begin(flight, pipe);
    this.network.count(pipe, flight.frame);
  }

  /** Whether a message would pass all four points at once and untouched, as most do. It can then skip them. */
  #canSkip(flight: Flight, pipe: Pipe): boolean {
    return (
      this.network.isClear &&
      // A step may be armed by the time that a body has passed.
      !flight.frame.hasBody &&
      !pipe.isSevered &&
      laneOf(this.#outboxes, flight.from).isIdle &&
      pipe.wire.isIdle &&
      laneOf(this.#inboxes, flight.to).isIdle &&
      !this.injections.mayTouch(flight)
    );
  }

  #begin(flight: Flight, pipe: Pipe): void {
    const sender = this.systemFaults.processesOf(flight.from);
    const { deaths } = sender;
    const hasDied = (): boolean => pipe.isSevered || sender.deaths > deaths;
    laneOf(this.#outboxes, flight.from).run(() => {
      const holdup =
        pipe.isOpen && !hasDied() ? this.injections.reach('before', 'send', flight, pipe) : undefined;
      return after(holdup?.until, () => void (hasDied() ? pipe.sever(flight) : this.#transmit(flight, pipe)));
    });
  }

  #transmit(flight: Flight, pipe: Pipe): void {
    const holdup = pipe.isOpen ? this.injections.reach('after', 'send', flight, pipe) : undefined;
    const held = pipe.isOpen ? this.injections.offer(flight, pipe) : undefined;
    // The wait starts now, so that a message which queues behind another does not pay twice.
    const inFlight = both(both(holdup?.until, held), this.network.latencyOf(flight.from));
    pipe.wire.run(() => after(inFlight, () => this.#arrive(flight, pipe)));
  }

  #arrive(flight: Flight, pipe: Pipe): Wait {
    const holdup = pipe.isOpen ? this.injections.reach('before', 'receive', flight, pipe) : undefined;
    const inbox = laneOf(this.#inboxes, flight.to);
    const enter = (): Wait =>
      after(pipe.cross(flight.frame), () => void inbox.run(() => this.#receive(flight, pipe, inbox)));
    const entered = after(holdup?.until, () =>
      flight.overtakableWaits ? void after(waitAside(flight), enter) : enter(),
    );
    return holdup?.isOvertaken ? undefined : entered;
  }

  #receive(flight: Flight, pipe: Pipe, inbox: Lane): Wait {
    const received = (): Wait => this.injections.reach('after', 'receive', flight, pipe)?.until;
    // A streamed body is written long after its message has left the inbox.
    if (flight.frame.hasBody) return void pipe.deliver(flight, () => inbox.run(received));
    let stall: Wait;
    pipe.deliver(flight, () => {
      stall = received();
    });
    return stall;
  }
}

function waitAside({ overtakableWaits }: Flight): Wait {
  return overtakableWaits?.reduce<Wait>((wait, aside) => both(wait, aside()), undefined);
}

function laneOf(lanes: Map<string, Lane>, node: string): Lane {
  let lane = lanes.get(node);
  if (!lane) lanes.set(node, (lane = new Lane()));
  return lane;
}
