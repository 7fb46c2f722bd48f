// Drives the client in tests: report THREADS TIMES NAME...
import { once } from 'node:events';
import { isMainThread, Worker } from 'node:worker_threads';
import { point } from './build/index.js';

const argv = process.argv.slice(2);
const [threads, times, ...names] = argv;

function report() {
  point(undefined);
  for (let i = 0; i < Number(times); i++) for (const name of names) point(name);
}

const began = process.hrtime.bigint();
report();
if (isMainThread) {
  const workers = Array.from({ length: threads - 1 }, () => new Worker(import.meta.filename, { argv }));
  await Promise.all(workers.map((worker) => once(worker, 'exit')));
  console.log(`${process.hrtime.bigint() - began} ns`);
}
