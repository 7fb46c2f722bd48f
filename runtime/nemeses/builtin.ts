/** The nemeses that both runtimes have for a node's resources. They need nothing from a node's image. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { Nemesis } from '../../faults/nemesis.ts';
import { LOADS, unitOf, type Load } from '../../faults/kinds/loads.ts';
import { evaluating } from '../host/programs.ts';
import { diskStallNemesis } from './disk-stall.ts';
import { CPU_WEIGHT, startConfined, type LoadSite } from './load/site.ts';
import { counted, NotMade, OVERTIME_MS, type StopAndCount } from './runtime-nemesis.ts';

/** What a worker is told. */
export interface Order {
  readonly load: Load;
  /** For a disk load. */
  readonly file: string;
  /** For a CPU load. */
  readonly threads: number;
  /** When it gives up by itself. */
  readonly limitMs: number;
}

export function builtinNemeses(site: LoadSite): Nemesis[] {
  const loads: Nemesis<Load> = {
    kinds: LOADS,
    async start(load) {
      const stop = await startConfined(site, load, () => startWorker(site, load));
      return counted(stop, { unit: unitOf(load), by: 'builtin' });
    },
  };
  return [loads, diskStallNemesis(site)];
}

async function startWorker(site: LoadSite, load: Load): Promise<StopAndCount> {
  const order: Order = {
    load,
    file: `${site.scratchFolder}/${randomUUID()}`,
    threads: CPU_WEIGHT,
    limitMs: load.forMs + OVERTIME_MS,
  };
  const worker = await site.startWorker(load, evaluating(new URL('load/worker.js', import.meta.url), order));

  let consumed = 0;
  const complaint = text(worker.stderr);
  const reports = createInterface({ input: worker.stdout }).on('line', (line) => (consumed = Number(line)));
  await Promise.race([once(reports, 'line'), once(reports, 'close')]);
  if (consumed === 0) {
    await worker.remove();
    throw new NotMade(`its worker ended at once (${/^\w*Error.*/m.exec(await complaint)?.[0] ?? 'killed'})`);
  }
  return async () => {
    await worker.remove();
    return consumed;
  };
}
