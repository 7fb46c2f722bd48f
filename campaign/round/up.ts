import { setTimeout as sleep } from 'node:timers/promises';
import type { Remote } from '../../agent/link.ts';
import type { AgentApi } from '../../agent/protocol.ts';
import { aborted } from '../../model/abort.ts';
import type { Finding } from '../../model/records/finding.ts';
import { FIRST_INJECTION, type InjectionStatus } from '../../model/sequence/injection.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { workloadsOf } from '../../targets/target.ts';
import { checkLeaderIsTold } from '../roles.ts';
import { conclude, type Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import { ClusterRun } from './cluster-run.ts';
import { INTERRUPTED } from './run-record.ts';

export interface Watch {
  readonly sequence: Sequence;
  /** Counted from when all services have started; until Ctrl-C if absent. */
  readonly durationMs?: number;
  /** Lets later injections cut the power and wait for file operations. */
  readonly fileLayer?: boolean;
  readonly onTrace: (records: readonly TraceRecord[]) => void;
  /** Called as soon as the trace shows that one of Raft's rules was broken, once for each rule. */
  readonly onFinding: (finding: Finding) => void;
  /** Called before the services start. The agent takes live control from then until `ending` aborts. */
  readonly onOpen: (agent: Remote<AgentApi>, ending: AbortSignal, hasFileLayer: boolean) => Promise<void>;
  /** Called once all services have started. */
  readonly onStarted: () => void;
}

export interface WatchResult extends Result {
  /** Those that were made while the cluster ran, as they stood at its end. */
  readonly injections: readonly InjectionStatus[];
}

/** Keeps the cluster up behind the proxy, with no workload of ours. */
export async function watchCluster(
  harness: Harness,
  { sequence, durationMs, fileLayer, onTrace, onFinding, onOpen, onStarted }: Watch,
  path: string,
): Promise<WatchResult> {
  const { cluster, signal: ctrlC } = harness.options;
  let told = 0;
  let interruption: string | undefined;
  let injections: readonly InjectionStatus[] = [];
  // Ctrl-C is the ordinary end here, so it does not interrupt the run.
  const run: ClusterRun = new ClusterRun(harness, path, {
    sequence,
    fileLayer,
    endsAtCrash: false,
    onTrace(records) {
      for (const record of records) for (const node of provenUpBy(record)) run.started.add(node);
      onTrace(records);
      const { brokenRules = [], model } = run.recorder.observations();
      for (const violation of brokenRules.slice(told)) onFinding({ ...violation, model });
      told = brokenRules.length;
    },
  });
  const record = await run.drive(async (agent) => {
    const { ending: signal } = run;
    await onOpen(agent, signal, run.hasFileLayer);
    signal.throwIfAborted();
    const timeIsUp = Promise.all([agent.inject(sequence), run.start()]).then(() => {
      // A member that is alone sends nothing by which to tell that it is up.
      if (cluster.members.length === 1) for (const { name } of cluster.members) run.started.add(name);
      onStarted();
      const end = durationMs === undefined ? aborted(signal) : sleep(durationMs, undefined, { signal });
      return Promise.race([end, checkLeaderIsTold(sequence, cluster, agent.isLeaderUntold).then(() => end)]);
    });
    await Promise.race([timeIsUp, aborted(ctrlC)]);
    if (durationMs !== undefined && ctrlC.aborted) interruption = INTERRUPTED;
    injections = (await agent.status()).injections.filter(({ id }) => id !== FIRST_INJECTION);
    return undefined;
  });
  const harnessError = record.harnessError ?? interruption;
  const tally = { ...record.tally, injections };
  return { ...conclude({ ...record, harnessError, tally }, workloadsOf(cluster.target)), injections };
}

/** With no clients of ours, a member is known to be up once it has sent or been given a message. */
function provenUpBy(record: TraceRecord): string[] {
  if (record.kind !== 'message') return [];
  return record.deliveredMs === undefined ? [record.from] : [record.from, record.to];
}
