// Recorded connections are cut into TCP segments and mistreated. They must decode as the whole recordings do.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CaptureDecoder } from '../../../codecs/capture/index.ts';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { consulCodec } from '../../../codecs/hashicorp/index.ts';
import { tcpCodec } from '../../../codecs/tcp/index.ts';
import { InputError } from '../../../model/errors.ts';
import { recordMessage } from '../../../model/records/trace.ts';
import { cli, startCli } from '../../support/cli.ts';
import { feed, messagesIn, SEEDED, splittings } from '../../support/codecs.ts';
import { folderWith, parseJsonLines, readJsonLines, ROOT } from '../../support/files.ts';
import { needPrograms } from '../../support/needs.ts';
import { ACK, Conversation, LINKS, pcapOf, RESET } from '../../support/packets.ts';

const fixture = (name) => readFileSync(join(ROOT, 'test/fixtures', name));
const recordingOf = (name) => ({
  dialer: fixture(`etcd-3.4/${name}.request.bin`),
  listener: fixture(`etcd-3.4/${name}.response.bin`),
});
const APPENDS = recordingOf('02-msgappv2-n2-dials-n3');
const OTHERS = recordingOf('05-message-n2-dials-n3');
const IPV6_ENDS = { dialer: ['fd00::1', 40_000], listener: ['fd00::2', 2380] };

const contentOf = ({ message, type, term, fields, log }) => ({ message, type, term, fields, log });

function expectedOf(recording, codec = etcdCodec) {
  const decoders = codec.open();
  return ['dialer', 'listener']
    .flatMap((side) => messagesIn(feed(decoders[side], recording[side])))
    .map((message) => contentOf(recordMessage(message, {}, false)));
}

function segmentsOf({ dialer, listener }, talk = new Conversation(), lengths = undefined) {
  const opening = [...talk.open(), ...talk.stream('dialer', dialer, lengths)];
  return [...opening, ...talk.stream('listener', listener, lengths), ...talk.close()];
}

function decoded(file, { lengths = [Infinity], ...settings } = {}) {
  const warnings = [];
  const decoder = new CaptureDecoder({ codec: etcdCodec, warn: (each) => warnings.push(each), ...settings });
  const records = feed(
    { write: (bytes) => [...decoder.write(bytes)], end: () => decoder.end() },
    file,
    lengths,
  );
  return { records, contents: records.map(contentOf), warnings };
}

test.for(Object.keys(LINKS))('the link type %s is read, with IPv4 and IPv6', (name) => {
  for (const talk of [new Conversation(), new Conversation(IPV6_ENDS)]) {
    const file = pcapOf(segmentsOf(APPENDS, talk, [3, 900]), { link: LINKS[name] });
    const { records, contents, warnings } = decoded(file);
    expect([contents, warnings]).toEqual([expectedOf(APPENDS), []]);
    expect(records[0]).toMatchObject({ from: talk.ends.listener[0], to: talk.ends.dialer[0] });
  }
});

test("Wireshark finds the same TCP in these tests' captures, and its pcapng and nanosecond files are read", (context) => {
  needPrograms(context, 'tshark', 'mergecap', 'editcap');
  const files = Object.values(LINKS).map((link, index) => {
    const addresses = index % 2 ? ['fd00::1', 'fd00::2'] : ['10.0.0.1', '10.0.0.2'];
    const talk = new Conversation({ dialer: [addresses[0], 40_000 + index], listener: [addresses[1], 2380] });
    return [`${index}.pcap`, pcapOf(segmentsOf(APPENDS, talk), { link })];
  });
  const cwd = folderWith(Object.fromEntries(files));
  const run = (program, ...args) => execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  run('editcap', '-F', 'nsecpcap', '0.pcap', 'nano.pcap');
  run('mergecap', '-F', 'pcapng', '-w', 'all.pcapng', 'nano.pcap', ...files.slice(1).map(([name]) => name));
  const lengths = run('tshark', '-r', 'all.pcapng', '-T', 'fields', '-e', 'tcp.len').split('\n');
  const sent = APPENDS.dialer.length + APPENDS.listener.length;
  expect(lengths.reduce((sum, length) => sum + Number(length), 0)).toBe(files.length * sent);

  const timed = (records) => records.map((record) => [record.ms, contentOf(record)]);
  const expected = timed(decoded(files[0][1]).records);
  expect(timed(decoded(readFileSync(join(cwd, 'nano.pcap'))).records)).toEqual(expected);
  const { records, warnings } = decoded(readFileSync(join(cwd, 'all.pcapng')), { lengths: [7, 1000] });
  const byConnection = files.map((_, index) =>
    timed(records.filter(({ connection }) => connection === index)),
  );
  expect([byConnection, warnings]).toEqual([files.map(() => expected), []]);
});

test('reordering, retransmission, overlap and wrapping numbers change nothing', () => {
  const expected = expectedOf(APPENDS);
  const firstNumber = fc.oneof(
    fc.nat(2 ** 31),
    fc.nat(3000).map((before) => 2 ** 32 - 1 - before),
  );
  const repeats = fc.array(fc.tuple(fc.nat(APPENDS.listener.length - 1), fc.integer({ min: 1, max: 500 })));
  const delays = fc.array(fc.nat(50), { minLength: 1 });
  const property = fc.property(firstNumber, splittings, repeats, delays, (first, lengths, resent, late) => {
    const talk = new Conversation(undefined, { dialer: first, listener: first });
    const opening = [...talk.open(), ...talk.stream('dialer', APPENDS.dialer)];
    const answer = talk.stream('listener', APPENDS.listener, lengths);
    const overlapping = resent.map(([offset, length]) => ({
      ...answer[0],
      sequence: (answer[0].sequence + offset) >>> 0,
      payload: APPENDS.listener.subarray(offset, offset + length),
    }));
    const shuffled = [...overlapping, ...answer, ...opening, ...talk.close()]
      .map((segment, place) => ({ segment, place: place + late[place % late.length] }))
      .sort((a, b) => a.place - b.place)
      .map(({ segment }) => segment);
    const { contents, warnings } = decoded(pcapOf([...opening, ...shuffled, answer[0]]), { lengths: [999] });
    expect([contents, warnings]).toEqual([expected, []]);
  });
  fc.assert(property, { ...SEEDED, numRuns: 60 });
});

test.for([
  ['closed', (segments) => segments, 0],
  ['reset', (segments) => [...segments.slice(0, -3), { ...segments.at(-1), flags: RESET, sequence: 0 }], 0],
  ['never closed, and the next SYN was missed', (segments) => segments.slice(0, -3), 1],
])('ports are used again after a connection that was %s', ([, ending, missed]) => {
  const second = segmentsOf(OTHERS, new Conversation(undefined, { dialer: 900_000, listener: 7 }));
  const { records, contents, warnings } = decoded(
    pcapOf([...ending(segmentsOf(APPENDS)), ...second.slice(missed)]),
  );
  expect([contents, warnings]).toEqual([[...expectedOf(APPENDS), ...expectedOf(OTHERS)], []]);
  expect([records[0].connection, records.at(-1).connection]).toEqual([0, 1]);
});

test("a snapshot's record has the size of its body, and keeps its place in time", () => {
  const snapshot = recordingOf('27-snapshot-n2-dials-n4');
  const [first, second] = [segmentsOf(snapshot), segmentsOf(APPENDS, new Conversation(IPV6_ENDS))];
  const decoder = new CaptureDecoder({ codec: etcdCodec, warn: () => undefined });
  const file = pcapOf([...first.slice(0, 30), ...second, ...first.slice(30)]);
  const asPrinted = Array.from(decoder.write(file), (record) => structuredClone(contentOf(record)));
  expect(asPrinted).toEqual([...expectedOf(snapshot), ...expectedOf(APPENDS)]);
  expect(asPrinted[0].fields.dbBytes).toBeGreaterThan(10_000);
});

test('a packet of more than 64 KiB, whose IP length is 0, is read whole', () => {
  for (const talk of [new Conversation(), new Conversation(IPV6_ENDS)]) {
    const file = pcapOf([...talk.open(), talk.send('dialer', Buffer.alloc(100_000))]);
    expect(decoded(file, { codec: tcpCodec }).records).toMatchObject([{ fields: { bytes: 100_000 } }]);
  }
});

test.for([
  ['in the middle', (segments) => segments.toSpliced(6, 1)],
  ['that only an acknowledgement shows', (segments) => [...segments.slice(0, 6), segments.at(-1)]],
])('a gap %s ends its stream with a warning, and nothing is made up', ([, lose]) => {
  const { contents, warnings } = decoded(pcapOf(lose(segmentsOf(APPENDS, undefined, [600]))));
  expect(contents).toEqual(expectedOf({ ...APPENDS, listener: APPENDS.listener.subarray(0, 1200) }));
  expect(warnings).toEqual([
    '10.0.0.2:2380 -> 10.0.0.1:40000 is read only up to byte 1200: the capture lacks the next packet',
  ]);
});

test('a short snap length is named as the cause', () => {
  const { contents, warnings } = decoded(pcapOf(segmentsOf(APPENDS), { snapLength: 1062 }));
  expect(contents).toEqual(expectedOf({ ...APPENDS, listener: APPENDS.listener.subarray(0, 1000) }));
  expect(warnings).toEqual([expect.stringMatching(/up to byte 1000: the snap length .* tcpdump -s 0/)]);
});

/** Where each of the listener's HTTP chunks starts, which is where etcd's packets do. */
function chunksOf(bytes) {
  const chunks = [];
  for (let offset = bytes.indexOf('\r\n\r\n') + 4; offset < bytes.length; offset += chunks.at(-1).length) {
    const body = bytes.indexOf('\r\n', offset) + 2;
    chunks.push(bytes.subarray(offset, body + parseInt(bytes.toString('latin1', offset, body), 16) + 2));
  }
  return chunks;
}

test.for([
  ['appends', APPENDS],
  ['other messages', OTHERS],
])("etcd's stream of %s is joined wherever the capture starts", ([, recording]) => {
  const withoutEnds = (content) => ({ ...content, fields: { ...content.fields, from: 0, to: 0 } });
  const chunks = chunksOf(recording.listener);
  const { dialer, listener } = etcdCodec.open();
  dialer.write(recording.dialer);
  listener.write(recording.listener.subarray(0, recording.listener.indexOf('\r\n\r\n') + 4));
  const pieces = chunks.map((chunk) => listener.write(chunk));
  const tellsItsPlace = ([{ message }]) =>
    recording === OTHERS || (message && (message.fields.frame === 'full' || message.entries.length > 0));
  const talk = new Conversation();
  const segments = chunks.map((chunk) => talk.send('listener', chunk));
  for (let first = 0; first < chunks.length / 2; first++) {
    const joinedAt = pieces.findIndex((each, index) => index >= first && tellsItsPlace(each));
    const expected = messagesIn(pieces.slice(joinedAt).flat()).map((each) =>
      contentOf(recordMessage(each, {})),
    );
    const { contents, warnings } = decoded(pcapOf(segments.slice(first)));
    expect(contents.map(withoutEnds)).toEqual(expected.map(withoutEnds));
    expect(contents.filter(({ fields }) => fields.from === '0')).toEqual([]);
    expect(warnings).toEqual([
      expect.stringContaining('start of 10.0.0.2:2380 -> 10.0.0.1:40000 was missed'),
    ]);
  }
});

test("Consul's connection is joined at a request with no entries, and its responses are paired", () => {
  const [requests, responses] = ['c2s', 's2c'].map((side) => {
    const bytes = fixture(`consul-1.7/011-n1-n2.${side}.bin`);
    return readJsonLines(ROOT, `test/fixtures/consul-1.7/011-n1-n2.${side}.jsonl`)
      .filter(({ rpc }) => rpc)
      .map((frame) => ({ ...frame, bytes: bytes.subarray(frame.offset, frame.offset + frame.length) }));
  });
  const talk = new Conversation();
  const segments = responses.flatMap(({ bytes }, turn) => [
    talk.send('dialer', requests[turn].bytes),
    talk.send('listener', bytes),
  ]);
  const missed = requests.findIndex(({ entries }) => entries > 0);
  const joinedAt = requests.findIndex(({ entries }, turn) => turn > missed && entries === 0);
  const { records } = decoded(pcapOf(segments.slice(2 * missed)), { codec: consulCodec });
  const asked = requests.slice(joinedAt, responses.length);
  expect(records.map(({ message }) => message)).toEqual(
    asked.flatMap(({ entries }) =>
      entries ? ['append', 'append-reply'] : ['empty-append', 'empty-append-reply'],
    ),
  );
});

test('what cannot be read is told, a few times for each cause, and the rest is decoded', () => {
  const talkOn = (port) => new Conversation({ dialer: ['10.0.0.9', port], listener: ['10.0.0.2', 22] });
  const noise = { dialer: Buffer.from('\x16\x03\x01'), listener: Buffer.from('\x16\x03\x03') };
  const segments = [
    { ...talkOn(1).send('dialer', noise.dialer, ACK), fragmentBits: '2000' },
    ...[2, 3, 4, 5, 6].flatMap((port) => segmentsOf(noise, talkOn(port))),
    ...segmentsOf(APPENDS),
  ];
  const { contents, warnings } = decoded(Buffer.concat([pcapOf(segments), Buffer.alloc(5)]));
  expect(contents).toEqual(expectedOf(APPENDS));
  expect(warnings).toEqual([
    'packet 1 is a fragment of an IP packet, and those are not put together',
    ...Array(3).fill(expect.stringMatching(/10.0.0.2:22 cannot be read as etcd .* it is TLS; .* --port/)),
    'the file ends in the middle of a packet',
    'connections that cannot be read as etcd: 5 in all',
  ]);
  expect(decoded(pcapOf(segments.slice(1)), { ports: [2380] }).warnings).toEqual([]);
});

test('nodes on one machine go by the names of the protocol, and any can be given another', () => {
  const talk = new Conversation({ dialer: ['127.0.0.1', 40_000], listener: ['127.0.0.2', 2380] });
  const file = pcapOf(segmentsOf(APPENDS, talk));
  const [{ from, to, fields }] = decoded(file).records;
  expect([from, to]).toEqual([fields.from, fields.to].map((id) => BigInt(id).toString(16)));
  const { records, warnings } = decoded(file, { names: { '127.0.0.2:2380': 'a', [to]: 'b', '::01': 'c' } });
  expect([records[0].from, records[0].to, warnings]).toEqual(['a', 'b', ['the name for ::1 was never used']]);
});

test('a damaged file is decoded or refused, and nothing else', () => {
  const file = pcapOf(segmentsOf(APPENDS, undefined, [100]));
  const damage = fc.array(fc.tuple(fc.nat(file.length - 1), fc.nat(255)), { minLength: 1, maxLength: 30 });
  const property = fc.property(damage, (changes) => {
    const damaged = Buffer.from(file);
    for (const [offset, value] of changes) damaged[offset] = value;
    try {
      expect(decoded(damaged).records).not.toEqual([]);
    } catch (error) {
      expect(error).toBeInstanceOf(InputError);
    }
  });
  fc.assert(property, SEEDED);
});

test('the command reads a pipe, and trace reads its output', async () => {
  const decoding = startCli(
    'decode --codec etcd --pcap - --name 10.0.0.1=n2,10.0.0.2=n3 --port 2380'.split(' '),
  );
  decoding.child.stdin.end(pcapOf(segmentsOf(APPENDS)));
  const { status, stdout, stderr } = await decoding.ended;
  expect([status, stderr, parseJsonLines(stdout).map(contentOf)]).toEqual([0, '', expectedOf(APPENDS)]);
  const shown = await cli(['trace', join(folderWith({ decoded: stdout }), 'decoded')]);
  expect(shown.output).toMatch(/^ {3}0\.004 s {2}n3 -> n2 {2}\S*append \(MsgApp\) term \d[^[]*$/);
});

test.for([
  ['--pcap text', 'text: is no pcap or pcapng file'],
  ['--pcap empty', 'empty: is too short for a pcap or pcapng file'],
  ['--pcap packed', 'packed: is compressed with gzip'],
  ['--pcap radio', 'packet 1 has the link type 105, which cannot be read'],
  ['--pcap good --port 2379', 'good: no etcd message could be read; of 10 packets, 0 are TCP on port 2379'],
  ['--pcap good --name n1', 'expected ADDRESS=NAME'],
  ['--pcap good --dialer good', "cannot be used with option '--dialer"],
  ['--dialer good', 'both --dialer and --listener'],
])('decode %s is exit 2', async ([flags, error]) => {
  const segments = segmentsOf(APPENDS, undefined, [APPENDS.listener.length / 2.5].map(Math.ceil));
  const good = pcapOf(segments);
  const radio = pcapOf(segments, { link: [105, LINKS.raw[1]] });
  const cwd = folderWith({ good, radio, packed: gzipSync(good), text: '12:00:01 IP a > b', empty: '' });
  const { status, stdout, stderr } = await cli(['decode', '--codec', 'etcd', ...flags.split(' ')], { cwd });
  expect(stderr).toContain(error);
  expect([status, stdout]).toEqual([2, '']);
});
