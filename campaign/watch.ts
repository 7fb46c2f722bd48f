import { setTimeout as sleep } from 'node:timers/promises';
import { aborted } from '../model/abort.ts';
import type { Finding } from '../model/finding.ts';
import type { Sequence } from '../model/sequence.ts';
import type { TraceRecord } from '../model/trace.ts';
import { conclude } from './conclusion.ts';
import type { Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import { live } from './life.ts';
import type { Script } from './life.ts';

export interface Watch {
  readonly sequence: Sequence;
  /** Counted from when all services have started; until Ctrl-C if absent. */
  readonly durationMs?: number;
  readonly onTrace: (records: readonly TraceRecord[]) => void;
  /** Called as soon as the trace shows that one of Raft's rules was broken, once for each rule. */
  readonly onFinding: (finding: Finding) => void;
}

/** Keeps the cluster up behind the proxy, with no workload of ours. */
export async function watchCluster(
  harness: Harness,
  { sequence, durationMs, onTrace, onFinding }: Watch,
  path: string,
): Promise<Result> {
  const silent = new Set(harness.options.cluster.members.map(({ name }) => name));
  let told = 0;
  const script: Script = {
    sequence,
    onTrace(records, recorder) {
      for (const record of records) if (record.kind === 'message') silent.delete(record.from);
      onTrace(records);
      const { brokenRules = [], model } = recorder.observations(undefined);
      for (const violation of brokenRules.slice(told)) onFinding({ ...violation, model });
      told = brokenRules.length;
    },
    hasStarted: (node, { heardFrom }) => heardFrom.has(node),
    endsAtCrash: false,
    async drive(start, signal) {
      const timeIsUp = Promise.all([harness.agent.inject(sequence), start()]).then(() =>
        durationMs === undefined ? aborted(signal) : sleep(durationMs, undefined, { signal }),
      );
      await Promise.race([timeIsUp, aborted(harness.options.signal)]);
      return undefined;
    },
  };
  // Ctrl-C is the ordinary end here, so the script awaits it and nothing counts as an interruption.
  const result = conclude(await live(harness, path, script, new AbortController().signal));
  if (silent.size > 0 && result.verdict === 'pass') {
    const causes =
      'the run was too short, or the peer port is not the one detected (set "peer-port" in x-conan)';
    harness.warnOnce(`no message from ${[...silent].join(', ')} passed the proxy: ${causes}`);
  }
  return result;
}
