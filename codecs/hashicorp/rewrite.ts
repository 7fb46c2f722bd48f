/** Rewrites splice top-level values alone. Entries have terms and indexes of their own, and data can hold any bytes. */
import type { Carriers, Message, MessageClass, NeutralFields } from '../../model/message.ts';
import { frameOf, type Frame, type Rewrite } from '../codec.ts';
import { encodeFlag, encodeUnsigned, type Span, type Struct } from './msgpack.ts';

type Keys = Partial<Record<MessageClass, string>>;

/** The key of each neutral field, by class. `Success` and `Granted` say the opposite of `reject`. */
const KEYS: Readonly<Record<keyof NeutralFields, Keys>> = {
  index: {
    append: 'PrevLogEntry',
    'empty-append': 'PrevLogEntry',
    'append-reply': 'LastLog',
    'empty-append-reply': 'LastLog',
    vote: 'LastLogIndex',
    'pre-vote': 'LastLogIndex',
  },
  commit: { append: 'LeaderCommitIndex', 'empty-append': 'LeaderCommitIndex' },
  reject: {
    'append-reply': 'Success',
    'empty-append-reply': 'Success',
    'heartbeat-reply': 'Success',
    'snapshot-reply': 'Success',
    'vote-reply': 'Granted',
    'pre-vote-reply': 'Granted',
  },
};

const classesIn = (keys: Keys): MessageClass[] => Object.keys(keys) as MessageClass[];

export const CARRIERS: Carriers = {
  index: classesIn(KEYS.index),
  commit: classesIn(KEYS.commit),
  reject: classesIn(KEYS.reject),
};

export function rewritable(message: Message, body: Struct, raw: readonly Buffer[]): Frame {
  const keyOf = (field: keyof Rewrite): string | undefined => {
    const key = field === 'term' ? 'Term' : KEYS[field][message.class];
    return key !== undefined && body.spanOf(key) ? key : undefined;
  };
  const numberOf = (field: 'index' | 'commit'): bigint | undefined => {
    const key = keyOf(field);
    return key === undefined ? undefined : BigInt.asUintN(64, body.integer(key));
  };
  // Beside an error, the dialer reads nothing in the map.
  const canReject = keyOf('reject') !== undefined && message.fields.error === undefined;
  const neutral = {
    index: numberOf('index'),
    commit: numberOf('commit'),
    reject: canReject ? message.rejected : undefined,
  };
  return {
    ...frameOf({ neutral, ...message }, raw),
    deliver(rewrite) {
      if (!rewrite) return { forward: raw };
      const changes = (Object.keys(rewrite) as (keyof Rewrite)[]).flatMap((field) => {
        const [key, value] = [keyOf(field), rewrite[field]];
        const span = key === undefined ? undefined : body.spanOf(key);
        if (!span || value === undefined) return [];
        return { span, bytes: typeof value === 'bigint' ? encodeUnsigned(value) : encodeFlag(!value) };
      });
      return { forward: spliced(Buffer.concat(raw), changes) };
    },
  };
}

function spliced(frame: Buffer, changes: readonly { span: Span; bytes: Buffer }[]): Buffer[] {
  const parts: Buffer[] = [];
  let offset = 0;
  for (const { span, bytes } of changes.toSorted((a, b) => a.span[0] - b.span[0])) {
    parts.push(frame.subarray(offset, span[0]), bytes);
    offset = span[1];
  }
  return [...parts, frame.subarray(offset)];
}
