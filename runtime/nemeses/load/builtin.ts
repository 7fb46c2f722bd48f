import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { LastingFault, Nemesis } from '../../../faults/nemesis.ts';
import { LOADS, unitOf } from '../../../faults/resource/loads.ts';
import type { Load } from '../../../faults/resource/loads.ts';
import { evaluating } from '../../host/evaluating.ts';
import { counted, NotMade, OVERTIME_MS } from '../runtime-nemesis.ts';
import type { StopAndCount } from '../runtime-nemesis.ts';
import { CPU_WEIGHT, startConfined } from './site.ts';
import type { LoadSite } from './site.ts';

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

/** Makes loads with a program of our own, which needs nothing from a node's image. */
export class BuiltinLoads implements Nemesis<Load> {
  readonly kinds = LOADS;

  constructor(private readonly site: LoadSite) {}

  async start(load: Load): Promise<LastingFault> {
    const stop = await startConfined(this.site, load, () => this.#startWorker(load));
    return counted(stop, { unit: unitOf(load), by: 'builtin' });
  }

  async #startWorker(load: Load): Promise<StopAndCount> {
    const order: Order = {
      load,
      file: `${this.site.scratchFolder}/${randomUUID()}`,
      threads: CPU_WEIGHT,
      limitMs: load.forMs + OVERTIME_MS,
    };
    const worker = await this.site.startWorker(
      load,
      evaluating(new URL('worker.js', import.meta.url), order),
    );

    let consumed = 0;
    const complaint = text(worker.stderr);
    const reports = createInterface({ input: worker.stdout }).on('line', (line) => (consumed = Number(line)));
    await Promise.race([once(reports, 'line'), once(reports, 'close')]);
    if (consumed === 0) {
      await worker.remove();
      throw new NotMade(
        `its worker ended at once (${/^\w*Error.*/m.exec(await complaint)?.[0] ?? 'killed'})`,
      );
    }
    return async () => {
      await worker.remove();
      return consumed;
    };
  }
}
