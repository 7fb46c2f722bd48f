import { CaptureDecoder } from '../../codecs/capture/index.ts';
import type { Codec } from '../../codecs/codec.ts';
import { InputError } from '../../model/errors.ts';
import type { MessageRecord } from '../../model/records/trace.ts';
import { nameOfInput, readBytes } from '../../report/bytes.ts';
import type { CommonOptions } from '../options.ts';

export interface CaptureOptions extends Pick<CommonOptions, 'logger' | 'signal'> {
  /** A pcap or pcapng file, or `-` for standard input. */
  readonly pcap: string;
  /** Only connections with one of these ports at an end; all unless given. */
  readonly ports?: readonly number[];
  /** What to call the nodes, by address, by address and port, or by the protocol's own name for them. */
  readonly names?: Readonly<Record<string, string>>;
  readonly payloads?: boolean;
}

/** The messages of every connection in a packet capture, in time order. */
export async function* decodeCapture(codec: Codec, options: CaptureOptions): AsyncGenerator<MessageRecord> {
  const { pcap, ports, names, payloads = false, logger, signal } = options;
  const name = nameOfInput(pcap);
  const warn = (warning: string): void => logger?.warn(warning);
  const decoder = new CaptureDecoder({ codec, ports, names, withPayloads: payloads, warn });
  function* naming(step: () => Iterable<MessageRecord>): Generator<MessageRecord> {
    try {
      yield* step();
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${name}: ${error.message}`) : error;
    }
  }
  for await (const bytes of readBytes(pcap, signal)) yield* naming(() => decoder.write(bytes));
  yield* naming(() => decoder.end());
}
