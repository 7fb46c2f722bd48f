import assert from 'node:assert';
import type { OutsideFault } from '../../faults/makers.ts';
import { NotMade, OVERTIME_MS } from './fault-maker.ts';
import type { EndFault, FaultMaker } from './fault-maker.ts';
import type { LoadSite } from './load/site.ts';

const SYNC_CALLS = ['fsync', 'fdatasync', 'msync', 'sync_file_range', 'syncfs'];

/** strace prints a call's name as the call begins. */
const SYNC_BEGUN = new RegExp(`\\b(${SYNC_CALLS.join('|')})\\(`, 'g');

/**
 * Keeps a node's threads waiting whenever they sync a file, while its other threads run on. strace does that with
 * neither root nor a device of our own, and however strace ends, the kernel lets the calls go ahead.
 */
export class DiskStalls implements FaultMaker {
  readonly name = 'builtin';
  readonly kinds = ['disk-stall'] as const;

  constructor(private readonly site: Pick<LoadSite, 'startTracer'>) {}

  async start(stall: OutsideFault): Promise<EndFault> {
    assert(stall.kind === 'disk-stall');
    const limitMs = Math.ceil(stall.forMs + OVERTIME_MS);
    const calls = SYNC_CALLS.join(',');
    const args = [
      '-f',
      '-e',
      'signal=none',
      '-e',
      `trace=${calls}`,
      '-e',
      `inject=${calls}:delay_enter=${limitMs * 1000}`,
    ];
    const tracer = await this.site.startTracer(stall.node, args, limitMs);

    let output = '';
    const hasAttached = await new Promise((resolve) => {
      tracer.stderr.on('data', (bytes) => {
        output += String(bytes);
        if (/Process \d+ attached/.test(output)) resolve(true);
      });
      for (const ending of ['end', 'close']) tracer.stderr.on(ending, () => resolve(false));
    });
    if (!hasAttached) {
      await tracer.remove();
      throw new NotMade(output.trim().split('\n').at(-1) || 'strace ended at once');
    }
    return async () => {
      // Taken first, since a call that begins while strace ends is not held.
      const stalled = output.match(SYNC_BEGUN)?.length ?? 0;
      await tracer.remove();
      return stalled;
    };
  }
}
