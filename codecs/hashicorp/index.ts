/** hashicorp/raft's TCP transport, alone and in the products that are built on it. */
import type { Codec, Decoder, Frame, Side } from '../codec.ts';
import { Direction } from '../direction.ts';
import { take, type Parser } from '../input.ts';
import { Unanswered } from '../unanswered.ts';
import { clusterService } from './cluster-service.ts';
import type { Question } from './describe.ts';
import { raftService } from './raft.ts';
import { CARRIERS } from './rewrite.ts';
import { checkNotTls, passRest, type Service } from './service.ts';

/** It shares its Raft port among services, which the dialer's first byte tells apart. */
interface Product {
  readonly name: string;
  readonly raftPrefix: number;
  /** By prefix. A connection with any other prefix passes unread. */
  readonly otherServices?: Readonly<Record<number, Service>>;
  /** After one of these comes TLS, and inside it another prefix. */
  readonly tlsPrefixes: readonly number[];
}

function* readPrefix(direction: Direction): Parser<number> {
  const prefix = (yield* take(direction.input, 1)).readUInt8();
  checkNotTls(prefix);
  direction.pass();
  return prefix;
}

/** The library's transport on a port of its own, as `raft.NewTCPTransport` makes it. */
export const hashicorpRaftCodec: Codec = {
  name: 'hashicorp-raft',
  nativeTypes: raftService.nativeTypes,
  fieldNames: raftService.fieldNames,
  carriers: CARRIERS,
  // With one frame cut out, every later response would be credited to the wrong request. So a drop ends the connection.
  dropModel: 'network',
  allowsOvertaking: false,
  isOpening: (bytes) => firstRequest(bytes) !== undefined,
  join: (bytes) => (canJoinAt(bytes) ? { side: 'dialer', decoders: openRaft() } : undefined),
  open: openRaft,
};

function openRaft(): Record<Side, Decoder> {
  const unanswered = new Unanswered<Question>();
  return {
    dialer: new Direction((direction) => raftService.readRequests(direction, unanswered)),
    listener: new Direction((direction) => raftService.readResponses(direction, unanswered)),
  };
}

/** The RPCs of Consul and Nomad are also a small number and a map, but that map has no term. */
function firstRequest(bytes: Buffer): Frame | undefined {
  const [piece] = openRaft().dialer.write(bytes);
  return piece?.kind === 'message' && piece.message.term !== undefined ? piece : undefined;
}

/**
 * Whether a connection can be read from its middle: the library keeps its connections, so most captures miss their start.
 * A response is known only by its place, so joining with one still to come would pair the rest wrongly. A request that
 * has no entries and travels alone is sent by an idle pipeline, or on a connection that awaits each response.
 */
function canJoinAt(bytes: Buffer): boolean {
  const request = firstRequest(bytes);
  return request?.size === bytes.length && request.message.entries.length === 0;
}

function codecOf({ name, raftPrefix, otherServices, tlsPrefixes }: Product): Codec {
  const services: Readonly<Record<number, Service>> = { [raftPrefix]: raftService, ...otherServices };
  return {
    ...hashicorpRaftCodec,
    name,
    nativeTypes: Object.values(services).flatMap(({ nativeTypes }) => nativeTypes),
    fieldNames: Object.values(services).flatMap(({ fieldNames }) => fieldNames),
    tlsPreamble: (firstByte) => (tlsPrefixes.includes(firstByte) ? { dialer: 1, listener: 0 } : undefined),
    isOpening: (bytes) => bytes[0] === raftPrefix && firstRequest(bytes.subarray(1)) !== undefined,
    join(bytes) {
      if (!canJoinAt(bytes)) return undefined;
      const decoders = this.open();
      decoders.dialer.write(Buffer.of(raftPrefix));
      return { side: 'dialer', decoders };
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
  raftPrefix: 1,
  otherServices: { 2: clusterService },
  tlsPrefixes: [],
});

export const consulCodec = codecOf({ name: 'consul', raftPrefix: 1, tlsPrefixes: [3, 7] });

export const nomadCodec = codecOf({ name: 'nomad', raftPrefix: 2, tlsPrefixes: [4] });

export const HASHICORP_CODECS: readonly Codec[] = [hashicorpRaftCodec, rqliteCodec, consulCodec, nomadCodec];
