import { touchedNothing } from '../model/fault-record.ts';
import type { FaultRecord } from '../model/fault-record.ts';

export function describeSystemFault(record: FaultRecord): string[] {
  const { step, fault, node, phase, by } = record;
  const line = `step ${step}: ${fault}${node === undefined ? '' : ` on ${node}`} ${phase}s`;
  const made = by === 'chaosblade' ? `${line} (ChaosBlade)` : line;
  return [touchedNothing(record) ? `${made}, and touched nothing` : made];
}
