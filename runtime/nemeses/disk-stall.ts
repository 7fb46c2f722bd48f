import type { FaultOf } from '../../faults/descriptor.ts';
import type { LastingFault, Nemesis } from '../../faults/nemesis.ts';
import { diskStall } from '../../faults/kinds/disk-stall.ts';
import type { LoadSite } from './load/site.ts';
import { counted, NotMade, OVERTIME_MS } from './runtime-nemesis.ts';

type DiskStall = FaultOf<typeof diskStall>;

const SYNC_CALLS = ['fsync', 'fdatasync', 'msync', 'sync_file_range', 'syncfs'];

/** strace prints a call's name as the call begins. */
const SYNC_BEGUN = new RegExp(`\\b(${SYNC_CALLS.join('|')})\\(`, 'g');

/**
 * Keeps a node's threads waiting whenever they sync a file, while its other threads run on. strace does that with
 * neither root nor a device of our own, and however strace ends, the kernel lets the calls go ahead.
 */
export function diskStallNemesis(site: LoadSite): Nemesis<DiskStall> {
  return { kinds: [diskStall.kind], start: (stall) => stallSyncs(stall, site) };
}

async function stallSyncs({ node, forMs }: DiskStall, site: LoadSite): Promise<LastingFault> {
  const limitMs = Math.ceil(forMs + OVERTIME_MS);
  const calls = SYNC_CALLS.join(',');
  const expressions = ['signal=none', `trace=${calls}`, `inject=${calls}:delay_enter=${limitMs * 1000}`];
  const args = ['-f', ...expressions.flatMap((each) => ['-e', each])];
  const tracer = await site.startStrace(node, args, limitMs);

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
  const stop = async (): Promise<number> => {
    // Taken first, since a call that begins while strace ends is not held.
    const stalled = output.match(SYNC_BEGUN)?.length ?? 0;
    await tracer.remove();
    return stalled;
  };
  return counted(stop, { unit: 'sync', by: 'builtin' });
}
