/** A long run with load and faults: memory stays flat, and every message that did not pass as it was sent was asked for. It needs root. */
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { decodeCapture } from '../../api/offline/decode-capture.ts';
import { readLines } from '../../campaign/store/read-lines.ts';
import { etcdCodec } from '../../codecs/etcd/index.ts';
import { duration } from '../../model/parsing/schemas.ts';
import type { MessageRecord, TraceRecord } from '../../model/records/trace.ts';
import { median, printRow } from '../support/figures.ts';
import { watchMemory } from '../support/memory.ts';
import { Workbench } from '../support/processes.ts';
import { Audit, contentOf, type Difference } from './audit.ts';
import { PROXY_ADDRESS, startSoaking } from './cluster.ts';

const { values: flags } = parseArgs({
  options: { duration: { type: 'string', default: '30m' }, rate: { type: 'string', default: '100' } },
});
const durationMs = duration.parse(flags.duration);

/** Around a member's death, and the end of the run, connections end with messages in them. */
const NEAR_MS = 3000;
const CAUSES = { lost: 'drop', 'cut off': 'drop', doubled: 'duplicate', reordered: 'reorder', invented: '' };

/** The trace is believed only about what the sequence struck, and when it killed whom. */
async function readAsked(out: string) {
  const asked = { struck: [] as MessageRecord[], deaths: [] as { node?: string; ms: number }[] };
  const ids = new Map<string | undefined, unknown>();
  await readLines(join(out, 'trace.jsonl'), (line) => {
    const record = JSON.parse(line) as TraceRecord;
    if (record.kind === 'fault' && record.fault === 'restart') asked.deaths.push(record);
    if (record.kind !== 'message') return;
    ids.set(record.from, record.fields.from);
    if (record.faults?.some((each) => each.step !== undefined)) asked.struck.push(record);
  });
  return { ...asked, ids };
}

async function explain(out: string, differences: readonly Difference[], endMs: number): Promise<string[]> {
  const { struck, deaths, ids } = await readAsked(out);
  const unused = new Map(struck.map((record) => [record, contentOf(record)]));
  const offsetsMs: number[] = [];
  const wasAsked = ({ mishap, message }: Difference): boolean => {
    const content = contentOf(message);
    const [record] =
      [...unused].find(([{ faults }, its]) => its === content && faults?.[0].fault === CAUSES[mishap]) ?? [];
    if (record) offsetsMs.push(message.ms - record.ms);
    return record !== undefined && unused.delete(record);
  };
  const asked = differences.map(wasAsked);
  const offsetMs = median(offsetsMs);
  return differences.map(({ mishap, message: { ms, fields } }, index) => {
    if (asked[index]) return `${mishap}, as asked`;
    const isAtDeath = deaths.some(
      (death) =>
        [fields.from, fields.to].some((id) => id === ids.get(death.node)) &&
        Math.abs(ms - offsetMs - death.ms) < NEAR_MS,
    );
    if (mishap === 'cut off' && isAtDeath) return 'cut off by a restart';
    if (mishap === 'cut off' && endMs - ms < NEAR_MS) return 'cut off by the end';
    console.error(mishap, JSON.stringify(differences[index].message));
    process.exitCode = 1;
    return `${mishap}, NOT ASKED FOR`;
  });
}

await Workbench.with(async (bench) => {
  const soaking = await startSoaking(bench, durationMs, flags.rate);
  await watchMemory(soaking.pids, durationMs);
  const { writes, out, capture } = await soaking.stop();

  const audit = new Audit();
  const logger = { warn: console.warn } as Parameters<typeof decodeCapture>[1]['logger'];
  let endMs = 0;
  for await (const message of decodeCapture(etcdCodec, { pcap: capture, logger })) {
    if (message.to === PROXY_ADDRESS) audit.onSent(message);
    else audit.onReceived(message);
    endMs = message.ms;
  }
  const outcomes = await explain(out, audit.end(), endMs);
  printRow('acknowledged writes', String(writes));
  printRow('messages compared', String(audit.compared));
  for (const outcome of new Set(outcomes)) {
    printRow(outcome, String(outcomes.filter((each) => each === outcome).length));
  }
});
