import { createReadStream, statSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import type { Codec, Piece, Side } from '../../codecs/codec.ts';
import { readPlugin } from '../../compose/plugin-file.ts';
import { unreadable } from '../../compose/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { recordMessage, type MessageRecord } from '../../model/records/trace.ts';
import { readBytes } from '../../report/bytes.ts';
import { named } from '../../model/parsing/names.ts';
import { openCatalogue } from '../../targets/catalogue.ts';
import { decodeCapture, type CaptureOptions } from './decode-capture.ts';
import type { CommonOptions } from '../options.ts';

const OPENING_BYTES = 4096;

export interface RecordingOptions extends Pick<CommonOptions, 'logger' | 'signal'> {
  /** The files with every byte that each side wrote. */
  readonly dialer: string;
  readonly listener: string;
  readonly payloads?: boolean;
}

export type DecodeOptions = (RecordingOptions | CaptureOptions) & {
  readonly codec: string;
  /** A module that supplies the codec. */
  readonly plugin?: string;
};

/** Decodes a packet capture, or one recorded connection, into the records of a trace. */
export async function* decode(options: DecodeOptions): AsyncGenerator<MessageRecord> {
  const { plugin: path } = options;
  const { codecs } = await openCatalogue(path === undefined ? undefined : readPlugin(path));
  const codec = named('codec', options.codec, codecs);
  if (codec.openCall) {
    throw new InputError(`recordings of HTTP/2 cannot be decoded: trace ${codec.name} with up or run`);
  }
  await codec.prepare?.();
  yield* 'pcap' in options ? decodeCapture(codec, options) : decodeRecording(codec, options);
}

/** The dialer's messages, then the listener's. The files hold no times, so all are 0. */
async function* decodeRecording(codec: Codec, options: RecordingOptions): AsyncGenerator<MessageRecord> {
  const decoders = codec.open({ listenerOpening: await openingOf(options.listener) });
  async function* piecesOf(side: Side): AsyncGenerator<Piece> {
    for await (const bytes of readBytes(options[side], options.signal)) yield* decoders[side].write(bytes);
  }

  let id = 0;
  for (const side of ['dialer', 'listener'] as const) {
    // A record is complete only once any body behind its message has been counted.
    let latest: MessageRecord | undefined;
    for await (const piece of piecesOf(side)) {
      if (piece.kind === 'message') {
        if (latest) yield latest;
        const { sender: from, receiver: to } = piece.message;
        const sighting = { ms: 0, from, to, id: id++, connection: 0 };
        latest = recordMessage(piece.message, sighting, options.payloads ?? false);
        latest.deliveredMs = 0;
      } else if (piece.warning !== undefined) {
        if (latest) yield latest;
        throw new InputError(
          `${options[side]}: cannot be read further as ${codec.name} traffic from the ${side}: ${piece.warning}`,
        );
      }
    }
    if (latest) yield latest;
    const left = decoders[side].end().reduce((sum, { size }) => sum + size, 0);
    if (left > 0) options.logger?.warn(`${options[side]} ends with ${left} bytes of an unfinished frame`);
  }
}

/** The first bytes of a recording. Nothing for a pipe, whose bytes could not be read again. */
async function openingOf(path: string): Promise<Buffer | undefined> {
  try {
    return statSync(path).isFile()
      ? await buffer(createReadStream(path, { end: OPENING_BYTES - 1 }))
      : undefined;
  } catch (error) {
    throw unreadable(path, error);
  }
}
