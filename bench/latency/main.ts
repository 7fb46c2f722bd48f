/** etcd's write latency behind the proxy and without it. bench/README.md has the method. */
import assert from 'node:assert';
import { parseArgs } from 'node:util';
import { mean, median, printRow, quantile, rotated } from '../support/figures.ts';
import { Workbench } from '../support/processes.ts';
import { startCluster, type Setting } from './cluster.ts';

const { values: flags } = parseArgs({ options: { disk: { type: 'string', default: '/var/tmp' } } });
const FOLDERS = { disk: flags.disk, tmpfs: '/dev/shm' };

/** Enough for the proxy's code to be compiled, as it is a few seconds into any run. */
const WARM_UP_WRITES = 1000;
const WRITES_A_TURN = 50;
const MEASURED_MS = 12_000;

const FIGURES = { median, mean, '99%': (timesMs: number[]) => quantile(timesMs, 0.99) };

async function compare(bench: Workbench, setting: Setting): Promise<void> {
  const proxied = { cluster: await startCluster(bench, setting, true), timesMs: [] as number[] };
  const bare = { cluster: await startCluster(bench, setting, false), timesMs: [] as number[] };
  for (const { cluster } of [proxied, bare]) await cluster.write(WARM_UP_WRITES);
  const before = proxied.cluster.spentMs();
  const began = performance.now();
  for (let turn = 0; performance.now() - began < MEASURED_MS; turn++) {
    for (const { cluster, timesMs } of rotated([proxied, bare], turn)) {
      timesMs.push(...(await cluster.write(WRITES_A_TURN)));
    }
  }
  const after = proxied.cluster.spentMs();
  assert(proxied.cluster.tracedAppends() >= proxied.timesMs.length, 'writes went round the proxy');
  assert.equal(bare.cluster.tracedAppends(), 0, 'the bare cluster went through the proxy');

  const writes = proxied.timesMs.length;
  console.log(`\n${setting.members} members on ${setting.storage}, ${writes} writes each`);
  printRow('', 'behind the proxy', 'without', 'ratio');
  for (const [name, of] of Object.entries(FIGURES)) {
    const [ours, theirs] = [of(proxied.timesMs), of(bare.timesMs)];
    printRow(`  ${name} ms`, ...[ours, theirs, ours / theirs].map((figure) => figure.toFixed(2)));
  }
  for (const who of ['etcd', 'agent', 'command'] as const) {
    printRow(`  CPU ms a write, ${who}`, ((after[who] - before[who]) / writes).toFixed(2));
  }
}

for (const storage of ['disk', 'tmpfs'] as const) {
  for (const members of [3, 5]) {
    await Workbench.with((bench) => compare(bench, { members, storage }), FOLDERS[storage]);
  }
}
