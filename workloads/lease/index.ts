import type { Workload } from '../workload.ts';
import { checkLeases } from './check.ts';
import type { Example } from './check.ts';
import { leaseGenerator } from './generator.ts';
import { operations } from './operations.ts';

/** Keeps many leases alive, each renewed in turn through whichever member is free, and lists their keys. */
export const leases: Workload<typeof operations> = {
  generator: leaseGenerator,
  operations,
  checks: { leases: checkLeases },
  sentences: {
    'early-expiry': 'A key vanished although its lease was being kept alive.',
    'stale-listing': 'A listing lacked a key that had been written before it began.',
  },
  remarks: ({ key, missing, earlyByMs }: Example) => [
    { after: missing, text: `That list lacks ${key}, whose lease has ${earlyByMs} ms to run.` },
  ],
};
