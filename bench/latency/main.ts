/** etcd's write latency behind the proxy, behind HAProxy, and with neither. bench/README.md has the method. */
import assert from 'node:assert';
import { parseArgs } from 'node:util';
import { mean, median, printRow, quantile, rotated } from '../support/figures.ts';
import { Workbench } from '../support/processes.ts';
import { RELAYS, startCluster, type Cluster, type Setting } from './cluster.ts';

const { values: flags } = parseArgs({ options: { disk: { type: 'string', default: '/var/tmp' } } });
const FOLDERS = { disk: flags.disk, tmpfs: '/dev/shm' };

/** Enough for the proxy's code to be compiled, as it is a few seconds into any run. */
const WARM_UP_WRITES = 1000;
const WRITES_A_TURN = 50;
const MEASURED_MS = 15_000;

const FIGURES = { median, mean, '99%': (timesMs: number[]) => quantile(timesMs, 0.99) };

async function compare(bench: Workbench, setting: Setting): Promise<void> {
  const entrants: { relay: string; cluster: Cluster; timesMs: number[] }[] = [];
  for (const relay of RELAYS) {
    entrants.push({ relay, cluster: await startCluster(bench, setting, relay), timesMs: [] });
  }
  for (const { cluster } of entrants) await cluster.write(WARM_UP_WRITES);
  const before = entrants.map(({ cluster }) => cluster.spentMs());
  const began = performance.now();
  for (let turn = 0; performance.now() - began < MEASURED_MS; turn++) {
    for (const { cluster, timesMs } of rotated(entrants, turn)) {
      timesMs.push(...(await cluster.write(WRITES_A_TURN)));
    }
  }
  const after = entrants.map(({ cluster }) => cluster.spentMs());
  const [ours, ...others] = entrants;
  const writes = ours.timesMs.length;
  assert(ours.cluster.tracedAppends() >= writes, 'writes went round the proxy');
  for (const { cluster } of others) assert.equal(cluster.tracedAppends(), 0, 'others went through the proxy');

  console.log(`\n${setting.members} members on ${setting.storage}, ${writes} writes each`);
  printRow('', ...RELAYS);
  for (const [name, of] of Object.entries(FIGURES)) {
    const figure = of(ours.timesMs);
    const cells = others.map(
      ({ timesMs }) => `${of(timesMs).toFixed(2)} (${(figure / of(timesMs)).toFixed(2)})`,
    );
    printRow(`  ${name} ms`, figure.toFixed(2), ...cells);
  }
  for (const who of ['etcd', 'relay', 'command'] as const) {
    const cells = after.map((spent, place) => ((spent[who] - before[place][who]) / writes).toFixed(2));
    printRow(`  CPU ms a write, ${who}`, ...cells);
  }
}

console.log('In brackets: our figure over that one.');
for (const storage of ['disk', 'tmpfs'] as const) {
  for (const members of [3, 5]) {
    await Workbench.with((bench) => compare(bench, { members, storage }), FOLDERS[storage]);
  }
}
