import { touchedNothing } from '../model/records/fault-record.ts';
import type { FaultRecord, FaultSubject } from '../model/records/fault-record.ts';
import { stepName } from '../model/sequence/injection.ts';

const IRREGULAR_PLURALS: Readonly<Record<string, string>> = { process: 'processes', 'cpu-ms': 'CPU ms' };

function nameOf({ fault, node, ...cause }: FaultSubject): string {
  return `${stepName(cause)}: ${fault}${node === undefined ? '' : ` on ${node}`}`;
}

export function describeSystemFault(record: FaultRecord): string[] {
  const line = `${nameOf(record)} ${record.phase}s${record.by === 'chaosblade' ? ' (ChaosBlade)' : ''}`;
  if (touchedNothing(record)) return [`${line}, and touched nothing`];
  const { unit, touched, connections, packets, exitCode } = record;
  if (unit === undefined) return [line];
  const units = IRREGULAR_PLURALS[unit] ?? `${unit}s`;
  const figures = Object.entries({ connections, packets, 'exit status': exitCode, [units]: touched });
  const effect = figures.flatMap(([name, figure]) => (figure === undefined ? [] : `${name}: ${figure}`));
  return [`${line} (${effect.join(', ')})`];
}
