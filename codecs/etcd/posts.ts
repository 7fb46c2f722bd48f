/** Pipeline and snapshot POSTs, which carry one message each from the dialer to the listener. */
import { sizeOf, type Output } from '../codec.ts';
import type { Direction } from '../direction.ts';
import { ChunkReader, ChunkWriter } from '../http/chunked.ts';
import { withContentLength, type Head } from '../http/head.ts';
import { take, type Parser } from '../input.ts';
import { describe, groupOf } from './describe.ts';
import { LONGEST_FRAME, readSized, sized } from './framing.ts';
import { decodeMessage, rewritten } from './raftpb.ts';

export interface Post {
  readonly head: Head;
  readonly direction: Direction;
  /** Tells the sender that the POST arrived, in place of the listener that never sees it. */
  readonly swallow: () => Output;
}

export function* readPipeline({ head, direction, swallow }: Post, length: number): Parser<void> {
  if (length > LONGEST_FRAME) {
    throw new Error(`a pipeline POST claims ${length} bytes, more than etcd allows`);
  }
  const encoded = yield* take(direction.input, length);
  const message = describe(decodeMessage(encoded), 'pipeline', groupOf(head));
  const raw = direction.input.cut();
  direction.emit({
    kind: 'message',
    size: sizeOf(raw),
    message,
    drop: swallow,
    deliver(rewrite) {
      if (!rewrite) return { forward: raw };
      const body = rewritten(encoded, rewrite);
      return { forward: [withContentLength(head, body.length), body] };
    },
  });
}

/** The body begins with the message. The database behind it may be gigabytes, so it passes as it arrives and shares the message's fate. */
export function* readSnapshot({ head, direction, swallow }: Post): Parser<void> {
  const body = new ChunkReader(direction.input);
  const writer = new ChunkWriter();
  const encoded = yield* readSized(body);
  const message = describe(decodeMessage(encoded), 'snapshot', groupOf(head));
  const { raw, owedAfter } = body.cut();
  let isDropped = false;
  direction.emit({
    kind: 'message',
    size: sizeOf(raw),
    message,
    hasBody: true,
    drop() {
      direction.diverged = isDropped = true;
      return {};
    },
    deliver(rewrite) {
      if (!rewrite) return { forward: writer.forward({ raw, owedBefore: 0, owedAfter }, () => []) };
      direction.diverged = true;
      return {
        forward: [Buffer.from(head.text, 'latin1'), ...writer.write(sized(rewritten(encoded, rewrite)))],
      };
    },
  });

  let dbBytes = 0;
  while (yield* body.hasMore()) {
    const part = yield* body.takeSome(Infinity);
    const span = body.cut();
    dbBytes += part.length;
    direction.emit({
      kind: 'bytes',
      size: part.length,
      deliver: () => (isDropped ? {} : { forward: writer.forward(span, () => [part]) }),
    });
  }
  message.fields.dbBytes = dbBytes;
  const lastChunk = body.cut().raw;
  direction.emit({
    kind: 'bytes',
    size: sizeOf(lastChunk),
    endsBody: true,
    deliver: () => (isDropped ? swallow() : { forward: lastChunk }),
  });
}
