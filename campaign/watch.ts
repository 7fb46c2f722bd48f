import { setTimeout as sleep } from 'node:timers/promises';
import { aborted } from '../model/abort.ts';
import type { Finding } from '../model/finding.ts';
import { FIRST_INJECTION } from '../model/injection.ts';
import type { InjectionStatus } from '../model/injection.ts';
import type { Sequence } from '../model/sequence.ts';
import type { TraceRecord } from '../model/trace.ts';
import { conclude } from './conclusion.ts';
import type { Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import { live } from './life.ts';
import type { Script } from './life.ts';

/** A member that has sent nothing for both these times is not just slow to start. */
const LONGEST_SILENCE_TIMEOUTS = 10;
const SHORTEST_SILENCE_MS = 15_000;

const WRONG_PORT = 'the peer port is not the one detected (set "peer-port" in x-conan)';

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
  const silent = new Set(harness.options.cluster.members.map(({ name }) => name));
  let told = 0;
  let startedMs = Infinity;
  let injections: readonly InjectionStatus[] = [];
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
      await onOpen(signal);
      signal.throwIfAborted();
      const timeIsUp = Promise.all([harness.agent.inject(sequence), start()]).then(() => {
        startedMs = performance.now();
        onStarted();
        return durationMs === undefined ? aborted(signal) : sleep(durationMs, undefined, { signal });
      });
      await Promise.race([timeIsUp, aborted(harness.options.signal)]);
      injections = (await harness.agent.status()).injections.filter(({ id }) => id !== FIRST_INJECTION);
      await harness.checkForStrangers();
      return undefined;
    },
  };
  // Ctrl-C is the ordinary end here, so the script awaits it and nothing counts as an interruption.
  const life = await live(harness, path, script, new AbortController().signal);
  const silence = `no message from ${[...silent].join(', ')} passed the proxy`;
  const { electionMs } = harness.options.cluster.timeouts;
  const hadTime =
    performance.now() - startedMs > Math.max(LONGEST_SILENCE_TIMEOUTS * electionMs, SHORTEST_SILENCE_MS);
  // A fault or a crash may have silenced a member.
  const { hadFaults, crashes } = life.observations;
  const isBypassed = silent.size > 0 && hadTime && !hadFaults && crashes.length === 0;
  const mishap =
    life.mishap ?? (isBypassed ? `${silence}: ${WRONG_PORT}, or it is not in this cluster` : undefined);
  const tally = { ...life.tally, injections };
  const result = { ...conclude({ ...life, mishap, tally }), injections };
  for (const { id, title, steps } of injections) {
    const idle = steps.find(({ fired }) => fired === 0);
    if (idle) harness.warnOnce(`step ${idle.step} of injection ${id} (${title}) never fired`);
  }
  if (silent.size > 0 && result.verdict === 'pass') {
    harness.warnOnce(`${silence}: the run was too short, or ${WRONG_PORT}`);
  }
  return result;
}
