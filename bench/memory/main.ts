/** The resident memory of the agent and of the command. bench/README.md has the method. */
import { Log } from '../support/etcd-peers.ts';
import { printRow } from '../support/figures.ts';
import { startOurProxy, type OurProxy } from '../support/our-proxy.ts';
import { peakMegabytes, Workbench } from '../support/processes.ts';

const SNAPSHOT_BYTES = 2 ** 30;
const SLOW_BYTES_PER_MS = 50_000;

/** More than a fuzzing round has, and enough to fill what the rules of Raft remember. */
const USUAL_MESSAGES = 100_000;
/** The long trace lets the command catch up this often, as real traffic would. */
const STRIDE = 10_000;
const BURST = { appendsAtOnce: 50, entryBytes: 100 };
const MESSAGES_A_BURST = 2 * BURST.appendsAtOnce;

/** Each case has processes of its own, since Linux keeps only one peak for each. */
function withProxy(use: (proxy: OurProxy) => Promise<void>): Promise<void> {
  return Workbench.with(async (bench) => use(await startOurProxy(bench)));
}

function peaks({ pids }: OurProxy): number[] {
  return [peakMegabytes(pids.agent), peakMegabytes(pids.command)];
}

function printPeaks(name: string, figures: readonly number[]): void {
  printRow(name, ...figures.map((figure) => figure.toFixed(0)));
}

/** Returns what sends bursts of appends and replies for as long as it is told, and counts all that it has sent. */
async function replication(proxy: OurProxy): Promise<(goOn: (sent: number) => boolean) => Promise<number>> {
  const roundTrip = await proxy.peers.connect();
  const log = new Log();
  let sent = 0;
  return async (goOn) => {
    for (; goOn(sent); sent += MESSAGES_A_BURST) await roundTrip(log.next(BURST));
    return sent;
  };
}

async function passSnapshot(proxy: OurProxy, name: string, bytesPerMs = Infinity): Promise<void> {
  await proxy.peers.connect();
  await proxy.peers.sendSnapshot(SNAPSHOT_BYTES, bytesPerMs);
  await proxy.traced(1);
  printPeaks(name, peaks(proxy));
}

/** The snapshot's record is complete only at its end, and the trace is in time order: all the others wait behind it. */
async function passSnapshotAmidAppends(proxy: OurProxy): Promise<void> {
  const replicate = await replication(proxy);
  let isPassing = true;
  const snapshot = proxy.peers.sendSnapshot(SNAPSHOT_BYTES, SLOW_BYTES_PER_MS);
  const [sent] = await Promise.all([replicate(() => isPassing), snapshot.finally(() => (isPassing = false))]);
  await proxy.traced(sent + 1);
  printPeaks(`  amid ${sent} messages`, peaks(proxy));
}

/** As after Ctrl-Z. */
async function stopCommand(proxy: OurProxy): Promise<void> {
  const replicate = await replication(proxy);
  process.kill(proxy.pids.command, 'SIGSTOP');
  const sent = await replicate((count) => count < 3 * USUAL_MESSAGES).finally(() =>
    process.kill(proxy.pids.command, 'SIGCONT'),
  );
  await proxy.traced(sent);
  printPeaks(`command stopped for ${sent}`, peaks(proxy));
}

async function traceForLong(proxy: OurProxy): Promise<void> {
  const replicate = await replication(proxy);
  const rows = new Map<number, number[]>();
  for (let goal = STRIDE; goal <= 10 * USUAL_MESSAGES; goal += STRIDE) {
    await proxy.traced(await replicate((sent) => sent < goal));
    if (![0.1, 1, 2, 5, 10].includes(goal / USUAL_MESSAGES)) continue;
    rows.set(goal, peaks(proxy));
    printPeaks(`${goal} messages`, peaks(proxy));
  }
  const ratios = peaks(proxy).map((last, place) => last / (rows.get(USUAL_MESSAGES)?.[place] ?? NaN));
  printRow(`  over that at ${USUAL_MESSAGES}`, ...ratios.map((ratio) => ratio.toFixed(2)));
}

printRow('Peak memory in MB', 'agent', 'command');
await withProxy(async (proxy) => {
  await proxy.peers.connect();
  printPeaks('idle', peaks(proxy));
  await passSnapshot(proxy, 'a snapshot of 1 GiB');
});
await withProxy((proxy) => passSnapshot(proxy, '  to a slow receiver', SLOW_BYTES_PER_MS));
await withProxy(passSnapshotAmidAppends);
await withProxy(stopCommand);
await withProxy(traceForLong);
