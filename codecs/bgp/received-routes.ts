import type { Destination, Route } from '../../model/bgp.ts';
import type { MessageRecord } from '../../model/records/trace.ts';
import { Peering } from './peering.ts';
import { decodeUpdate } from './update.ts';

interface Session {
  readonly peering: Peering;
  /** As the peer sent them, before any filter. The latest comes last. */
  readonly routes: Map<string, Route>;
}

/** The routes that each peer has given one router and not withdrawn, worked out from a trace. */
export class ReceivedRoutes {
  readonly #byConnection = new Map<number, Session>();
  /** Routers may dial each other at once. The connection that they keep is the one that carries UPDATEs. */
  readonly #byPeer = new Map<string, Session>();

  constructor(private readonly router: string) {}

  /** Takes the trace's messages in their order. */
  add({ from, to, type, fields, connection, deliveredMs }: MessageRecord): void {
    if (from !== this.router && to !== this.router) return;
    const session = this.#byConnection.get(connection) ?? { peering: new Peering(), routes: new Map() };
    this.#byConnection.set(connection, session);
    if (type === 'NOTIFICATION') session.routes.clear();
    if (typeof fields.body !== 'string' || 'malformed' in fields) return;
    const body = Buffer.from(fields.body, 'base64');
    if (type === 'OPEN') return void session.peering.noteOpen(from, body);

    const peer = from === this.router ? to : from;
    if (this.#byPeer.get(peer) !== session) this.#byPeer.get(peer)?.routes.clear();
    this.#byPeer.set(peer, session);
    if (to !== this.router || deliveredMs === undefined) return;
    const { withdrawn, announced } = decodeUpdate(body, session.peering.dialect(from, to));
    for (const destination of [...withdrawn, ...announced]) session.routes.delete(keyOf(destination));
    for (const route of announced) session.routes.set(keyOf(route), route);
  }

  /** With its OPEN, by which a peer is known to the router. */
  peers(): { name: string; routerId?: number; routes: Route[] }[] {
    return [...this.#byPeer].map(([name, { peering, routes }]) => ({
      name,
      routerId: peering.openOf(name)?.routerId,
      routes: [...routes.values()],
    }));
  }
}

function keyOf({ prefix, pathId = 0 }: Destination): string {
  return `${prefix.family} ${prefix.address.toString(16)} ${prefix.length} ${pathId}`;
}
