import { watchCluster } from '../campaign/watch.ts';
import { readYamlFile } from '../compose/read-file.ts';
import type { Finding } from '../model/finding.ts';
import type { TraceRecord } from '../model/trace.ts';
import type { RunResult } from '../report/events.ts';
import type { ClusterOptions } from './options.ts';
import { launch, prepare } from './prepare.ts';

export interface UpOptions extends ClusterOptions {
  /** A sequence file. */
  readonly faults?: string;
  /** Until the signal aborts unless given. */
  readonly durationMs?: number;
}

/** Starts the cluster behind the proxy and traces it. Every trace record is an event, as is a broken rule of Raft. */
export async function up(options: UpOptions): Promise<RunResult> {
  const { faults, durationMs, onEvent } = options;
  const prepared = await prepare(options, faults === undefined ? undefined : readYamlFile(faults));
  const onTrace = (records: readonly TraceRecord[]): void => records.forEach((record) => onEvent?.(record));
  const onFinding = (finding: Finding): void => onEvent?.({ kind: 'finding', ...finding });
  const result = await launch(prepared, { purpose: 'up' }, async (harness, { path: out }) => {
    harness.options.logger.info(`tracing into ${out}${durationMs === undefined ? ' until Ctrl-C' : ''}`);
    return {
      ...(await watchCluster(harness, { sequence: prepared.sequence, durationMs, onTrace, onFinding }, out)),
      out,
    };
  });
  onEvent?.({ kind: 'result', ...result });
  return result;
}
