/** The memory of `up --json` while nobody reads its output. bench/README.md has the method. */
import assert from 'node:assert';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fieldOf } from '../../runtime/host/process-table.ts';
import { printRow } from '../support/figures.ts';
import { Workbench } from '../support/processes.ts';

const PERIODS = 6;
const PERIOD_MS = 10_000;

await Workbench.with(async (bench) => {
  const [compose, out] = [join(bench.folder, 'cluster.yml'), join(bench.folder, 'out')];
  const example = readFileSync('examples/etcd/cluster.yml', 'utf8');
  writeFileSync(compose, example.replace(/HEARTBEAT_INTERVAL: \d+/, 'HEARTBEAT_INTERVAL: 1'));
  const args = ['dist/cli/main.js', 'up', '--runtime', 'local', '--compose', compose, '--out', out, '--json'];
  const up = bench.start(process.execPath, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  const trace = join(out, 'trace.jsonl');

  printRow('after', 'trace MB', 'resident MB');
  for (let period = 1; period <= PERIODS; period++) {
    await sleep(PERIOD_MS);
    const bytes = [statSync(trace).size, Number(fieldOf(up.pid, 'status', 'VmRSS')) * 1024];
    printRow(`${(period * PERIOD_MS) / 1000} s`, ...bytes.map((each) => (each / 1e6).toFixed(0)));
  }

  up.kill('SIGINT');
  assert(up.stdout);
  let printed = 0;
  for await (const line of createInterface({ input: up.stdout })) {
    if (line.startsWith('{"kind":"message"')) printed++;
  }
  assert.equal(printed, readFileSync(trace, 'utf8').split('{"kind":"message"').length - 1);
  console.log(`the reader then got all ${printed} messages`);
});
