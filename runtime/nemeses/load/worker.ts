/**
 * The program that makes a built-in load. Its text is handed to `node --eval`, so it imports only Node's own modules.
 * Once the load has taken hold it prints, again and again, how much it has consumed in all.
 */
import { pbkdf2, randomBytes } from 'node:crypto';
import { fdatasyncSync, openSync, unlinkSync, writeFileSync, writeSync } from 'node:fs';
import { freemem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Order } from '../builtin.ts';

const MEGABYTE = 2 ** 20;
const CPU_PERIOD_MS = 250;
const LARGEST_FILE_BYTES = 64 * MEGABYTE;

const { load, file, threads, limitMs } = JSON.parse(process.argv[1] ?? '') as Order;

function report(consumed: number): void {
  writeSync(process.stdout.fd, `${Math.ceil(consumed)}\n`);
}

function hasTimeLeft(): boolean {
  return performance.now() < limitMs;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Hashing runs on Node's pool, whose threads cost far less to start than workers. */
async function burnCpu(percent: number): Promise<void> {
  process.env.UV_THREADPOOL_SIZE = String(threads);
  const hash = (rounds: number): Promise<Buffer> => promisify(pbkdf2)('', '', rounds, 32, 'sha256');
  const burstMs = (CPU_PERIOD_MS * percent) / 100;
  const atStartMs = cpuMs();
  // Too few on any machine. Each burst then shows how many it takes.
  let rounds = 10 * percent;
  while (hasTimeLeft()) {
    const [began, beforeMs] = [performance.now(), cpuMs()];
    await Promise.all(Array.from({ length: threads }, () => hash(rounds)));
    const spentMs = Math.max(cpuMs() - beforeMs, 1);
    report(cpuMs() - atStartMs);
    rounds = Math.ceil((rounds * burstMs) / spentMs);
    await sleep(Math.max(0, began + (spentMs * 100) / percent - performance.now()));
  }
}

async function holdMemory(megabytes: number): Promise<void> {
  // If memory runs out, the kernel must pick this process and not a node.
  writeFileSync('/proc/self/oom_score_adj', '1000');
  const held = Buffer.allocUnsafe(Math.min(megabytes * MEGABYTE, Math.floor(freemem() / 2)));
  held.fill(randomBytes(MEGABYTE));
  while (hasTimeLeft()) {
    report(held.length);
    await sleep(1000);
  }
}

function keepWriting(megabytes: number): void {
  const descriptor = openSync(file, 'wx');
  // Without a name, the file goes when this process does, however it ends.
  unlinkSync(file);
  const block = randomBytes(megabytes * MEGABYTE);
  for (let written = 0; hasTimeLeft();) {
    written += writeSync(descriptor, block, 0, block.length, written % LARGEST_FILE_BYTES);
    fdatasyncSync(descriptor);
    report(written);
  }
}

if (load.kind === 'cpu-load') await burnCpu(load.percent);
else if (load.kind === 'memory-load') await holdMemory(load.megabytes);
else keepWriting(load.megabytes);
