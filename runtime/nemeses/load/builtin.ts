import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { OutsideFault } from '../../../faults/makers.ts';
import { isLoad, LOADS } from '../../../faults/loads.ts';
import type { Load } from '../../../faults/loads.ts';
import { evaluating } from '../../host/evaluating.ts';
import { NotMade, OVERTIME_MS } from '../fault-maker.ts';
import type { EndFault, FaultMaker } from '../fault-maker.ts';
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
export class BuiltinLoads implements FaultMaker {
  readonly name = 'builtin';
  readonly kinds = LOADS;

  constructor(private readonly site: LoadSite) {}

  start(load: OutsideFault): Promise<EndFault> {
    assert(isLoad(load));
    return startConfined(this.site, load, () => this.#startWorker(load));
  }

  async #startWorker(load: Load): Promise<EndFault> {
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
