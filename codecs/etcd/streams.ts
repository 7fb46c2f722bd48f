/** The two long-lived streams, on which messages flow from the listener to the dialer. */
import { sizeOf, verbatim, type Output, type Rewrite } from '../codec.ts';
import type { Direction } from '../direction.ts';
import { ChunkReader, ChunkWriter } from '../http/chunked.ts';
import type { Head } from '../http/head.ts';
import type { Parser } from '../input.ts';
import { AppendStream } from './append-stream.ts';
import { describe, groupOf } from './describe.ts';
import { messageStream, type StreamFormat } from './stream-format.ts';

/** The format of the stream that a request asks for, if it asks for one. */
export function streamFormatOf(request: Head): StreamFormat | undefined {
  if (request.method !== 'GET') return undefined;
  if (request.url?.startsWith('/raft/stream/message/')) return messageStream;
  if (!request.url?.startsWith('/raft/stream/msgapp/')) return undefined;
  return new AppendStream({ from: memberIn(request, 'x-raft-to'), to: memberIn(request, 'x-server-from') });
}

function memberIn(request: Head, header: string): bigint {
  const id = request.headers.get(header) ?? '';
  if (!/^[0-9a-f]{1,16}$/i.test(id)) throw new Error(`the ${header} header holds no member id`);
  return BigInt(`0x${id}`);
}

/** Reads the body of a stream's response, whose head was just read. */
export function* readStream(request: Head, format: StreamFormat, direction: Direction): Parser<void> {
  direction.pass();
  const body = new ChunkReader(direction.input);
  const writer = new ChunkWriter();
  const group = groupOf(request);
  let framesRead = 0;
  let framesDelivered = 0;

  while (yield* body.hasMore()) {
    const { raft, content, recode } = yield* format.read(body);
    const span = body.cut();
    const size = sizeOf(span.raw);
    const place = framesRead++;
    const deliver = (rewrite?: Rewrite): Output => {
      const recoded = recode?.(rewrite);
      direction.diverged ||= recoded !== undefined || place !== framesDelivered++;
      return { forward: recoded ? writer.write(recoded) : writer.forward(span, content) };
    };
    const drop = (): Output => {
      direction.diverged = true;
      return {};
    };
    if (raft) {
      const message = describe(raft.message, raft.kind, group);
      direction.emit({ kind: 'message', size, message, isRepeatable: true, deliver, drop });
    } else direction.emit({ kind: 'keepalive', size, deliver });
  }

  const lastChunk = verbatim(body.cut().raw);
  // A chunk that lost a frame can never be completed, and the stream is over anyway.
  direction.emit({
    ...lastChunk,
    deliver: () => (writer.isBetweenChunks ? lastChunk.deliver() : { close: true }),
  });
}
