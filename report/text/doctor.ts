import type { Check } from '../../runtime/doctor-checks.ts';
import type { RuntimeName } from '../../model/cluster.ts';

export interface DoctorResult {
  readonly verdict: 'pass' | 'unknown';
  /** The runtimes that have all that they need. */
  readonly usable: readonly RuntimeName[];
  readonly checks: readonly Check[];
}

const NEEDS = { docker: ' (docker)', local: ' (local)', nothing: ' (optional)' };

export function describeDoctor({ usable, checks }: DoctorResult): string[] {
  const lines = checks.map(({ name, neededBy, status, detail }) => {
    const mark = status === 'failed' && neededBy === 'nothing' ? 'absent' : status;
    return `${mark.padEnd(8)}${name}${neededBy ? NEEDS[neededBy] : ''}: ${detail.replaceAll('\n', '\n        ')}`;
  });
  return [...lines, usable.length > 0 ? `usable runtimes: ${usable.join(', ')}` : 'no runtime is usable'];
}
