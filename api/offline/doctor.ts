import { examine } from '../../runtime/doctor-checks.ts';
import { Workspace } from '../../runtime/host/workspace.ts';
import { RUNTIMES, type RuntimeName } from '../../model/cluster.ts';
import type { DoctorResult } from '../../report/text/doctor.ts';
import { withDefaults, type CommonOptions } from '../options.ts';

export interface DoctorOptions extends CommonOptions {
  /** The runtime that must work. Either will do unless given. */
  readonly runtime?: RuntimeName;
}

/** Says what this machine lacks, and how to mend that. */
export async function doctor(options: DoctorOptions = {}): Promise<DoctorResult> {
  const { logger, signal } = withDefaults(options);
  const checks = await Workspace.with({ out: 'doctor', runtime: 'local' }, logger, (workspace) =>
    examine({ workspace, logger, signal }),
  );
  const usable = RUNTIMES.filter((runtime) =>
    checks.every(({ neededBy = runtime, status }) => neededBy !== runtime || status === 'ok'),
  );
  const isFit = usable.some((runtime) => runtime === (options.runtime ?? runtime));
  const result: DoctorResult = { verdict: isFit ? 'pass' : 'unknown', usable, checks };
  options.onEvent?.({ kind: 'doctor', ...result });
  return result;
}
