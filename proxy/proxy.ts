import type { Socket } from 'node:net';
import type { Codec, Frame } from '../codecs/codec.ts';
import type { Link } from '../model/cluster.ts';
import type { Sequence } from '../model/sequence.ts';
import { recordMessage } from '../model/trace.ts';
import type { StateChange } from '../model/trace.ts';
import type { Flight } from './flight.ts';
import { Injector } from './injector.ts';
import { Journeys } from './journey.ts';
import { Monitor } from './monitor.ts';
import { Pipe } from './pipe.ts';
import type { Traffic } from './pipe.ts';
import { Relay } from './relay.ts';
import { SystemFaults } from './system-faults.ts';
import type { NodeControl } from './system-faults.ts';
import { Timers } from './timers.ts';
import { Tracer } from './tracer.ts';

export interface ProxyOptions {
  readonly codec: Codec;
  readonly nodes: readonly string[];
  readonly links: readonly Link[];
  readonly withPayloads: boolean;
  /** Lets the codec cut short the members' waits for each other at their first start. */
  readonly hurriesStart: boolean;
  readonly control: NodeControl;
  readonly onWarning: (text: string) => void;
  /** A fault could not be made or undone, so nothing that follows can be trusted. */
  readonly onError: (error: unknown) => void;
}

/** The proxy for one life of one cluster. */
export class Proxy {
  readonly tracer = new Tracer();
  /** The members that have had a connection through the proxy. */
  readonly connected = new Set<string>();
  readonly #relay = new Relay();
  readonly #timers = new Timers();
  readonly #monitor = new Monitor((change) => this.noteStateChange(change));
  readonly #systemFaults: SystemFaults;
  readonly #traffic: Traffic;
  readonly #warned = new Set<string>();
  #injector: Injector | undefined;
  #stateCounts: Record<string, number> = {};
  #connections = 0;
  #messages = 0;

  constructor(private readonly options: ProxyOptions) {
    this.#systemFaults = new SystemFaults(options.control, this.#timers, this.tracer, options.onError);
    const journeys = new Journeys((...point) => this.#injector?.reach(...point), this.#systemFaults);
    this.#traffic = {
      sight: (frame, pipe) => this.#sight(frame, pipe),
      carry: (flight, pipe) => journeys.begin(flight, pipe),
      settle: ({ record }, wasDelivered) => {
        if (wasDelivered) record.deliveredMs = this.tracer.now();
        this.tracer.settle(record);
      },
      latencyOf: (node) => this.#systemFaults.latencyOf(node),
      unreadable: (pipe, reason) => this.#warnUnreadable(pipe, reason),
    };
  }

  /** How often each step has fired. */
  get fired(): readonly number[] {
    return this.#injector?.cursor.fired ?? [];
  }

  /** How often each state-change point was reached since the cursor started. */
  get stateCounts(): Readonly<Record<string, number>> {
    return this.#stateCounts;
  }

  /** `busy` while a fault lasts or a step waits for its time; `waiting` while a step waits for something to happen. */
  get progress(): 'busy' | 'waiting' | 'done' {
    const armed = this.#injector?.cursor.armed;
    if (!this.#timers.isIdle || !this.#systemFaults.isIdle || armed?.when.kind === 'after') return 'busy';
    return armed ? 'waiting' : 'done';
  }

  async listen(): Promise<void> {
    await Promise.all(
      this.options.links.map((link) =>
        this.#relay.listen(
          link.proxy,
          { address: link.peer.address, port: link.proxy.port },
          (dialer, listener) => this.#join(link, dialer, listener),
        ),
      ),
    );
  }

  /** Starts the cursor. */
  inject(sequence: Sequence): void {
    const { nodes, codec: transport } = this.options;
    const parts = {
      nodes,
      transport,
      monitor: this.#monitor,
      timers: this.#timers,
      systemFaults: this.#systemFaults,
    };
    this.#stateCounts = {};
    this.#injector = new Injector(sequence, parts);
  }

  noteStateChange(change: StateChange): void {
    if (change.source === 'process') this.#monitor.restarted(change.node);
    this.tracer.add({ kind: 'state', ms: this.tracer.now(), ...change });
    this.#stateCounts[change.point] = (this.#stateCounts[change.point] ?? 0) + 1;
    this.#injector?.cursor.noteStateChange(change.point);
  }

  /** Stops the cursor, releases all that is held, and ends every system fault. */
  async heal(): Promise<void> {
    this.#injector?.cursor.stop();
    this.#timers.finish();
    await this.#systemFaults.ended();
  }

  /** Messages that are still held are never delivered. */
  async close(): Promise<void> {
    this.#injector?.cursor.stop();
    await this.#relay.close();
    await this.heal();
  }

  #join(link: Link, dialerSocket: Socket, listenerSocket: Socket): void {
    const connection = this.#connections++;
    const decoders = this.options.codec.open({
      isBootstrapping: this.options.hurriesStart && this.#messages === 0,
    });
    const dialer = { node: link.dialer, socket: dialerSocket };
    const listener = { node: link.listener, socket: listenerSocket };
    new Pipe(connection, dialer, listener, decoders.dialer, this.#traffic);
    new Pipe(connection, listener, dialer, decoders.listener, this.#traffic);
    this.connected.add(link.dialer).add(link.listener);
  }

  #sight(frame: Frame, { connection, source, sink }: Pipe): Flight {
    const { message } = frame;
    const ends = { from: source.node, to: sink.node };
    this.#monitor.observe(ends.from, message);
    const sighting = { ...ends, ms: this.tracer.now(), id: this.#messages++, connection };
    const record = recordMessage(message, sighting, this.options.withPayloads);
    this.tracer.add(record);
    return { ...ends, message, frame, record };
  }

  #warnUnreadable({ source, sink }: Pipe, reason: string): void {
    if (this.#warned.has(reason)) return;
    this.#warned.add(reason);
    this.options.onWarning(
      `cannot read what ${source.node} sends to ${sink.node} (${reason}); it passes untraced, and message faults miss it`,
    );
  }
}
