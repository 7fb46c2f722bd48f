import { touchedNothing } from '../model/fault-record.ts';
import type { FaultRecord } from '../model/fault-record.ts';

export function describeSystemFault(record: FaultRecord): string[] {
  const { step, fault, node, phase } = record;
  const line = `step ${step}: ${fault}${node === undefined ? '' : ` on ${node}`} ${phase}s`;
  return [touchedNothing(record) ? `${line}, and touched nothing` : line];
}
