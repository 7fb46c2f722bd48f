/** gRPC. The proxy removes HTTP/2, so this reads the two bodies of each call. */
import { attempt } from '../../model/errors.ts';
import type { Transport } from '../../model/sequence/sequence.ts';
import { plainMessage, verbatim } from '../codec.ts';
import type { CallDecoders, CallHead, Codec, Decoder, Side } from '../codec.ts';
import { Direction } from '../direction.ts';
import { FIELD_NAMES, NATIVE_TYPES } from '../etcd/describe.ts';
import { CARRIERS } from './describe.ts';
import { readMessages, type Payload, type Wrapped } from './framing.ts';
import { HASHICORP_TRANSPORT } from './hashicorp.ts';
import { Pairing } from './pairing.ts';
import { RaftpbFinder } from './raftpb.ts';
import { Schema, type Method } from './schema.ts';
import type { GrpcDescription } from './settings.ts';

const PREFACE = 'PRI * HTTP/2.0\r\n';

/** Two minutes, and a fifth of that for jitter. */
const LONGEST_BACK_OFF_MS = 144_000;

/** gRPC loses, repeats and reorders nothing within a call. So a drop ends the call, as a broken connection would. */
const STREAM: Transport = { dropModel: 'network', allowsOvertaking: false, carriers: CARRIERS };

/** Calls have no order among them, and a client may make one again. */
const UNARY: Transport = { ...STREAM, allowsOvertaking: true, allowsDuplicates: true };

const UNREAD: Decoder = { write: (bytes) => [verbatim([bytes])], end: () => [] };

/** Throws a `GrpcSettingError` if the description is wrong. */
export function grpcCodecOf(description?: GrpcDescription): Codec {
  const schemas = [description ?? [], HASHICORP_TRANSPORT].flat().map((each) => new Schema(each));
  const finder = new RaftpbFinder();
  return {
    name: 'grpc',
    roles: Object.values(description?.messages ?? {}).some((each) => each !== 'other') ? 'shown' : 'perhaps',
    nativeTypes: [...new Set([...schemas.flatMap(({ nativeTypes }) => nativeTypes), ...NATIVE_TYPES])],
    hasOpenTypes: !description,
    fieldNames: [
      'method',
      'bytes',
      'unread',
      ...schemas.flatMap(({ fieldNames }) => fieldNames),
      ...FIELD_NAMES,
    ],
    ...UNARY,
    longestBackOffMs: LONGEST_BACK_OFF_MS,
    isOpening: (bytes) => bytes.toString('latin1').startsWith(PREFACE),
    open: () => ({ dialer: UNREAD, listener: UNREAD }),
    openCall(head) {
      const method = schemas.map(({ methods }) => methods.get(head.path)).find(Boolean);
      return openCall(head, method, finder);
    },
  };
}

function openCall(
  { path, contentType }: CallHead,
  known: Method | undefined,
  finder: RaftpbFinder,
): CallDecoders {
  if (!/^application\/grpc($|[+;])/.test(contentType)) {
    return { dialer: UNREAD, listener: UNREAD, isUnary: false, transport: STREAM };
  }
  const isUnary = known?.isUnary ?? false;
  const name = path.slice(path.lastIndexOf('/') + 1);
  const pairing = new Pairing(known?.answers ?? 0);

  const read = (side: Side, wrapped: Wrapped): Payload => {
    const type = side === 'dialer' ? name : `${name}Response`;
    const bytes = known ? wrapped.unwrap() : (attempt(() => wrapped.unwrap()) ?? Buffer.alloc(0));
    const { parts, encode } = known?.read(side, type, bytes) ??
      finder.read(`${path} ${side}`, bytes) ?? {
        parts: [{ message: plainMessage(type, '', '', { unread: true }) }],
        encode: () => bytes,
      };
    for (const { message } of parts) {
      Object.assign(message.fields, { method: path.slice(1), bytes: wrapped.size });
    }
    return { parts: side === 'dialer' ? pairing.request(parts) : pairing.response(parts), encode };
  };
  const decoderOf = (side: Side): Decoder =>
    new Direction((direction) =>
      readMessages(direction, isUnary && side === 'dialer', (wrapped) => read(side, wrapped)),
    );
  const transport = isUnary && known?.answers === 1 ? UNARY : STREAM;
  return { dialer: decoderOf('dialer'), listener: decoderOf('listener'), isUnary, transport };
}

export const grpcCodec = grpcCodecOf();
