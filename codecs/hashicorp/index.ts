/** The products built on hashicorp/raft. Each shares its Raft port among services, which the dialer's first byte tells apart. */
import type { Codec, Joined } from '../codec.ts';
import { Direction } from '../direction.ts';
import { take, type Parser } from '../input.ts';
import { Unanswered } from '../unanswered.ts';
import { clusterService } from './cluster-service.ts';
import { raftService } from './raft.ts';
import { CARRIERS } from './rewrite.ts';
import { passRest, type Service } from './service.ts';

const TLS_HANDSHAKE = 0x16;

interface Product {
  readonly name: string;
  /** By prefix. A connection with any other prefix passes unread. */
  readonly services: Readonly<Record<number, Service>>;
  /** After one of these comes TLS, and inside it another prefix. */
  readonly tlsPrefixes: readonly number[];
}

function* readPrefix(direction: Direction): Parser<number> {
  const prefix = (yield* take(direction.input, 1)).readUInt8();
  if (prefix === TLS_HANDSHAKE) throw new Error('it is encrypted with TLS');
  direction.pass();
  return prefix;
}

/**
 * Reads a connection from its middle: the library keeps its connections, so most captures miss their start.
 * A response is known only by its place, so joining with one still to come would pair the rest wrongly. A request that
 * has no entries and travels alone is sent by an idle pipeline, or on a connection that awaits each response.
 */
function join(codec: Codec, raftPrefix: number, bytes: Buffer): Joined | undefined {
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

function codecOf({ name, services, tlsPrefixes }: Product): Codec {
  return {
    name,
    nativeTypes: Object.values(services).flatMap(({ nativeTypes }) => nativeTypes),
    fieldNames: Object.values(services).flatMap(({ fieldNames }) => fieldNames),
    carriers: CARRIERS,
    // With one frame cut out, every later response would be credited to the wrong request. So a drop ends the connection.
    dropModel: 'network',
    allowsOvertaking: false,
    tlsPreamble: (firstByte) => (tlsPrefixes.includes(firstByte) ? { dialer: 1, listener: 0 } : undefined),
    isOpening(bytes) {
      if (services[bytes[0] ?? -1] !== raftService) return false;
      const pieces = this.open().dialer.write(bytes);
      return pieces.some(({ kind }) => kind === 'message');
    },
    join(bytes) {
      const [raftPrefix] = Object.entries(services).find(([, service]) => service === raftService) ?? [];
      return join(this, Number(raftPrefix), bytes);
    },
    open() {
      const unanswered = new Unanswered<object>();
      let service: Service | undefined;
      return {
        dialer: new Direction(function* (direction) {
          const outer = yield* readPrefix(direction);
          const prefix = tlsPrefixes.includes(outer) ? yield* readPrefix(direction) : outer;
          service = services[prefix];
          return yield* service?.readRequests(direction, unanswered) ?? passRest(direction);
        }),
        // A parser starts with its first bytes, and the listener sends none before it has the prefix.
        listener: new Direction(function* (direction) {
          return yield* service?.readResponses(direction, unanswered) ?? passRest(direction);
        }),
      };
    },
  };
}

export const rqliteCodec = codecOf({
  name: 'rqlite',
  services: { 1: raftService, 2: clusterService },
  tlsPrefixes: [],
});

export const consulCodec = codecOf({ name: 'consul', services: { 1: raftService }, tlsPrefixes: [3, 7] });

export const nomadCodec = codecOf({ name: 'nomad', services: { 2: raftService }, tlsPrefixes: [4] });
