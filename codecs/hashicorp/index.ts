/** The products built on hashicorp/raft. Each shares its Raft port among services, which the dialer's first byte tells apart. */
import { verbatim } from '../codec.ts';
import type { Codec } from '../codec.ts';
import { Direction } from '../direction.ts';
import { take } from '../input.ts';
import type { Parser } from '../input.ts';
import { clusterService } from './cluster-service.ts';
import { join } from './join.ts';
import { raftService } from './raft.ts';
import { CARRIERS } from './rewrite.ts';
import { passRest } from './service.ts';
import type { Conversation, Service } from './service.ts';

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
  direction.emit(verbatim(direction.input.cut()));
  return prefix;
}

function codecOf({ name, services, tlsPrefixes }: Product): Codec {
  return {
    name,
    nativeTypes: Object.values(services).flatMap(({ nativeTypes }) => nativeTypes),
    fieldNames: Object.values(services).flatMap(({ fieldNames }) => fieldNames),
    carriers: CARRIERS,
    dropModel: 'network',
    allowsOvertaking: false,
    tlsPreamble: (firstByte) => (tlsPrefixes.includes(firstByte) ? { dialer: 1, listener: 0 } : undefined),
    isOpening(bytes) {
      const isRaft = services[bytes[0] ?? -1] === raftService;
      return (
        isRaft &&
        this.open()
          .dialer.write(bytes)
          .some(({ kind }) => kind === 'message')
      );
    },
    join(bytes) {
      const [raftPrefix] = Object.entries(services).find(([, service]) => service === raftService) ?? [];
      return join(this, Number(raftPrefix), bytes);
    },
    open() {
      let conversation: Conversation = { dialer: passRest, listener: passRest };
      return {
        dialer: new Direction(function* (direction) {
          const outer = yield* readPrefix(direction);
          const prefix = tlsPrefixes.includes(outer) ? yield* readPrefix(direction) : outer;
          conversation = services[prefix]?.open() ?? conversation;
          return yield* conversation.dialer(direction);
        }),
        // A parser starts with its first bytes, and the listener sends none before it has the prefix.
        listener: new Direction(function* (direction) {
          return yield* conversation.listener(direction);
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
