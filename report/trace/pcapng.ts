/**
 * A trace as a pcapng file. A trace has no wire bytes, so no packet is made up: each record becomes one of
 * Wireshark's "exported PDUs", whose content is the record's own JSON.
 */
import type { TraceRecord } from '../../model/records/trace.ts';
import { oneLine } from './lines.ts';
import { describeContent, endsOf, travels } from './words.ts';

const BLOCK = { section: 0x0a0d0d0a, interface: 1, names: 4, packet: 6 } as const;
const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
const OPTION = { comment: 1, application: 4 } as const;
const IPV4_NAME_RECORD = 1;

const LINKTYPE_WIRESHARK_UPPER_PDU = 252;
const TAG = { dissector: 12, source: 20, destination: 21, protocolColumn: 33, infoColumn: 36 } as const;

/** Wireshark takes a file with a larger packet for damaged. */
const LONGEST_PACKET = 262_144;
const LONGEST_TEXT = 1000;

/** 198.18.0.0, of a range that is set aside for tests. */
const FIRST_ADDRESS = 0xc6120000;

const ABOUT =
  'The records of a conan-proxy trace as JSON, not the bytes that were on the wire. ' +
  "The addresses stand for nodes, and times count from the trace's start.";

const END_OF_LIST = Buffer.alloc(4);

export async function* pcapngOf(records: AsyncIterable<TraceRecord>): AsyncGenerator<Buffer> {
  const [version1, unknownLength] = [0x0001_0000, 0xffff_ffff];
  yield block(BLOCK.section, [
    words(BYTE_ORDER_MAGIC, version1, unknownLength, unknownLength),
    item(OPTION.comment, text(ABOUT)),
    item(OPTION.application, text('conan-proxy')),
    END_OF_LIST,
  ]);
  yield block(BLOCK.interface, [words(LINKTYPE_WIRESHARK_UPPER_PDU << 16, LONGEST_PACKET)]);

  const addresses = new Map<string, Buffer>();
  for await (const record of records) {
    const ends = travels(record)
      ? endsOf(record)
      : [record.node, record.node].filter((end) => end !== undefined);
    for (const name of ends) {
      if (addresses.has(name)) continue;
      const address = words(FIRST_ADDRESS + addresses.size + 1);
      addresses.set(name, address);
      const entry = Buffer.concat([address, text(name), Buffer.alloc(1)]);
      yield block(BLOCK.names, [item(IPV4_NAME_RECORD, entry), END_OF_LIST]);
    }
    const [source, destination] = ends.map((name) => addresses.get(name));
    yield packetOf(record, source, destination);
  }
}

function packetOf(record: TraceRecord, source?: Buffer, destination?: Buffer): Buffer {
  const line = text(describeContent(record));
  // Unlike pcapng's options, these tags count their padding in their length.
  const tag = (code: number, value: Buffer): Buffer => item(code, padded(value));
  const packet = Buffer.concat([
    tag(TAG.dissector, text('json')),
    ...(source && destination ? [tag(TAG.source, source), tag(TAG.destination, destination)] : []),
    tag(TAG.protocolColumn, text(record.kind === 'message' ? record.type : record.kind)),
    tag(TAG.infoColumn, line),
    END_OF_LIST,
    Buffer.from(JSON.stringify(record)),
  ]);
  const kept = packet.subarray(0, LONGEST_PACKET);
  const microseconds = Math.max(0, Math.round(record.ms * 1000));
  return block(BLOCK.packet, [
    words(0, Math.floor(microseconds / 2 ** 32), microseconds % 2 ** 32, kept.length, packet.length),
    padded(kept),
    // Wireshark 4.0 does not know the tag for the Info column yet.
    item(OPTION.comment, line),
    END_OF_LIST,
  ]);
}

function block(type: number, parts: readonly Buffer[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 12);
  return Buffer.concat([words(type, length), ...parts, words(length)]);
}

/** A code, a length and a value. The file is big-endian, because the tags inside a packet always are. */
function item(code: number, value: Buffer): Buffer {
  return Buffer.concat([words(code * 2 ** 16 + value.length), padded(value)]);
}

function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, index) => bytes.writeUInt32BE(value >>> 0, 4 * index));
  return bytes;
}

function padded(bytes: Buffer): Buffer {
  return Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
}

function text(value: string): Buffer {
  return Buffer.from(oneLine(value).slice(0, LONGEST_TEXT));
}
