/**
 * What exploring costs a router that has a full table: the checkpoint's time and memory, and the rate at which the
 * router takes UPDATEs during an exploration, against its rate just before and after.
 */
import assert from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { encodeAnnouncements } from '../../codecs/bgp/update.ts';
import { fieldOf, readProcessFile, withDescendants } from '../../runtime/host/process-table.ts';
import { CHECKPOINTS, type CheckpointEvent } from '../../explore/live/messages.ts';
import type { Route } from '../../model/bgp.ts';
import { routeFrom, startLab } from '../../test/support/bird-lab.ts';
import { median } from '../support/figures.ts';

const { values: flags } = parseArgs({
  options: {
    prefixes: { type: 'string', default: '319000' },
    repeats: { type: 'string', default: '5' },
    priority: { type: 'string', default: 'idle' },
  },
});

const BASELINE_MS = 4000;
const SAMPLE_MS = 200;
/** About as many as share their attributes in a real table. */
const PREFIXES_PER_UPDATE = 5;

/** Spread over the unicast addresses, and with another MED it replaces every route. */
function fullTable(med: number): Route[] {
  const routes = [routeFrom('internet', '208.65.152.0/22', 36561)];
  for (let index = 0; routes.length < Number(flags.prefixes); index++) {
    const address = 2 ** 24 + index * 0x2c00;
    if (address >>> 24 === 127) continue;
    const group = Math.floor(index / PREFIXES_PER_UPDATE);
    const attributes =
      index % PREFIXES_PER_UPDATE === 0
        ? {
            ...routeFrom('internet', '0.0.0.0/0', 100 + (group % 97), 20_000 + (group % 33_000)).attributes,
            med,
          }
        : routes[routes.length - 1].attributes;
    routes.push({
      prefix: { family: 'ipv4', address: BigInt(address), length: 22 + (index % 3) },
      attributes,
    });
  }
  return routes;
}

const provider = readFileSync('examples/bird/provider.conf', 'utf8');
const lab = await startLab(provider.replace('local as 3491;', '$& hold time 3600;'));

const megabytes = (pid: number, file: string, field: string) => Number(fieldOf(pid, file, field) ?? 0) / 1024;

async function explore(checkpoint: string) {
  const began = performance.now();
  const child = spawn(process.execPath, [
    ...['dist/cli/main.js', 'explore', '--bird-socket', lab.socket, '--peer', 'customer', '--json'],
    ...['--entitled', 'examples/bird/entitled.txt', '--checkpoint', checkpoint, '--priority', flags.priority],
  ]);
  child.stderr.pipe(process.stderr);
  const events = (await text(child.stdout)).trim().split('\n');
  const { leakingPrefixes, divergences } = JSON.parse(events[events.length - 1]);
  assert.deepEqual({ leakingPrefixes, divergences }, { leakingPrefixes: '126976', divergences: 0 });
  return { ...(JSON.parse(events[0]) as CheckpointEvent), totalMs: performance.now() - began };
}

/** The most that each kind of process held for itself alone while `work` ran. */
async function peakMemory(work: Promise<unknown>) {
  const peaks = { 'conan-frozen': 0, 'conan-clone': 0, 'explorer.js': 0 };
  const timer = setInterval(() => {
    for (const pid of withDescendants([process.pid])) {
      const identity = readProcessFile(pid, 'comm') + readProcessFile(pid, 'cmdline');
      const kind = (Object.keys(peaks) as (keyof typeof peaks)[]).find((each) => identity.includes(each));
      if (kind) peaks[kind] = Math.max(peaks[kind], megabytes(pid, 'smaps_rollup', 'Private_Dirty'));
    }
  }, SAMPLE_MS);
  await work.finally(() => clearInterval(timer));
  return Object.entries(peaks).flatMap(([kind, peak]) => (peak > 0 ? `${kind} ${peak.toFixed(1)} MB` : []));
}

/** Prefixes that the router took in, a second of the clock and a second of its own CPU time. */
async function ratesDuring(work: () => Promise<unknown>) {
  const read = async () => ({
    prefixes: (await lab.countersOf('internet')).received,
    clock: performance.now() / 1e3,
    cpu: parseInt(readProcessFile(lab.pid, 'schedstat')) / 1e9,
  });
  const before = await read();
  await work();
  const after = await read();
  const prefixes = after.prefixes - before.prefixes;
  return { clock: prefixes / (after.clock - before.clock), cpu: prefixes / (after.cpu - before.cpu) };
}

async function reportAtRest(checkpoint: string) {
  const exploring = explore(checkpoint);
  const memory = await peakMemory(exploring);
  const { prefixes, readyMs, pausedMs, totalMs } = await exploring;
  const pause = pausedMs === undefined ? '' : `, router paused ${pausedMs.toFixed(1)} ms`;
  console.log(
    `${checkpoint}: ${prefixes} prefixes, checkpoint ${readyMs.toFixed(0)} ms${pause}, all ${totalMs.toFixed(0)} ms`,
  );
  console.log(`  private memory at most: ${memory.join(', ')}`);
}

async function reportUnderLoad(checkpoint: string) {
  const ratios = { clock: [] as number[], cpu: [] as number[] };
  let before = await ratesDuring(() => sleep(BASELINE_MS));
  for (let repeat = 0; repeat < Number(flags.repeats); repeat++) {
    const during = await ratesDuring(() => explore(checkpoint));
    const after = await ratesDuring(() => sleep(BASELINE_MS));
    for (const by of ['clock', 'cpu'] as const) ratios[by].push((2 * during[by]) / (before[by] + after[by]));
    before = after;
  }
  const summary = (all: number[]) =>
    `${median(all).toFixed(2)} (${all.map((each) => each.toFixed(2)).join(' ')})`;
  console.log(`${checkpoint}: update rate while exploring, over that without: ${summary(ratios.clock)}`);
  console.log(
    `  by the router's own CPU time: ${summary(ratios.cpu)}; without: ${before.clock.toFixed(0)} prefixes a second`,
  );
}

async function replaceRoutesForever(tables: Buffer[]) {
  for (let turn = 0; ; turn++) {
    if (!lab.internet.stream.write(tables[turn % tables.length])) await once(lab.internet.stream, 'drain');
  }
}

try {
  await lab.customer.announce([routeFrom('customer', '203.99.0.0/18')]);
  // The customer is sent every change, and reading them would only take CPU time from what is measured.
  lab.customer.stream.removeAllListeners('data').resume();
  await lab.internet.announce(fullTable(0));
  console.log(`the router holds ${megabytes(lab.pid, 'status', 'VmRSS').toFixed(1)} MB`);
  for (const checkpoint of CHECKPOINTS) await reportAtRest(checkpoint);

  // It ends with an error when the router is stopped.
  replaceRoutesForever([1, 2].map((med) => Buffer.concat(encodeAnnouncements(fullTable(med))))).catch(
    () => undefined,
  );
  for (const checkpoint of CHECKPOINTS) await reportUnderLoad(checkpoint);
} finally {
  await lab.stop();
}
