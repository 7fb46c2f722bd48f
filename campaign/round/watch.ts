import { setTimeout as sleep } from 'node:timers/promises';
import { aborted } from '../../model/abort.ts';
import type { Finding } from '../../model/records/finding.ts';
import { FIRST_INJECTION } from '../../model/sequence/injection.ts';
import type { InjectionStatus } from '../../model/sequence/injection.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { conclude } from './conclusion.ts';
import type { Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import { INTERRUPTED, live } from './cluster-run.ts';
import type { Script } from './cluster-run.ts';

export interface Watch {
  readonly sequence: Sequence;
  /** Counted from when all services have started; until Ctrl-C if absent. */
  readonly durationMs?: number;
  readonly onTrace: (records: readonly TraceRecord[]) => void;
  /** Called as soon as the trace shows that one of Raft's rules was broken, once for each rule. */
  readonly onFinding: (finding: Finding) => void;
  /** Called before the services start. The agent can be steered from then until `ending` aborts. */
  readonly onOpen: (ending: AbortSignal) => Promise<void>;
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
  { sequence, durationMs, onTrace, onFinding, onOpen, onStarted }: Watch,
  path: string,
): Promise<WatchResult> {
  let told = 0;
  let interruption: string | undefined;
  let injections: readonly InjectionStatus[] = [];
  const script: Script = {
    sequence,
    onTrace(records, recorder) {
      onTrace(records);
      const { brokenRules = [], model } = recorder.observations(undefined);
      for (const violation of brokenRules.slice(told)) onFinding({ ...violation, model });
      told = brokenRules.length;
    },
    hasStarted: (node, { heardFrom }) => heardFrom.has(node),
    endsAtCrash: false,
    async drive(start, signal) {
      await onOpen(signal);
      signal.throwIfAborted();
      const timeIsUp = Promise.all([harness.agent.inject(sequence), start()]).then(() => {
        onStarted();
        return durationMs === undefined ? aborted(signal) : sleep(durationMs, undefined, { signal });
      });
      await Promise.race([timeIsUp, aborted(harness.options.signal)]);
      if (durationMs !== undefined && harness.options.signal.aborted) interruption = INTERRUPTED;
      injections = (await harness.agent.status()).injections.filter(({ id }) => id !== FIRST_INJECTION);
      await harness.checkForUnproxiedPeers();
      return undefined;
    },
  };
  // Ctrl-C is the ordinary end here, so the script awaits it. It interrupts only a watch of a set duration.
  const life = await live(harness, path, script, new AbortController().signal);
  const harnessError = life.harnessError ?? interruption;
  const tally = { ...life.tally, injections };
  return { ...conclude({ ...life, harnessError, tally }), injections };
}
