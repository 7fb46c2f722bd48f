/** One life of a cluster: start it on fresh data, let a script drive it, and remove it. */
import type { Observer, Testbed } from '../../runtime/runtime.ts';
import { forward, unlessAborted, withDeadline } from '../../model/abort.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import type { RecoveryReport, Crash, Observations } from '../../model/records/observations.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import type { SessionSummary } from '../../agent/protocol.ts';
import { DiskWatch } from '../recording/disk-watch.ts';
import type { Harness } from './harness.ts';
import { OutsideFaults } from './outside-faults.ts';
import { Recorder } from '../recording/recorder.ts';
import { RunFolder } from '../store/run-folder.ts';
import { runUserProgram } from './user-programs.ts';

/** Some members exit until their peers are up, and rely on their restart policy for that. */
const MOST_FALSE_STARTS = 3;

/** Long enough to pull or build images. */
const LONGEST_START_MS = 15 * 60_000;

export interface Script {
  readonly sequence: Sequence;
  /** Whether a member that exits now has crashed, rather than failed to start. */
  hasStarted(node: string, recorder: Recorder): boolean;
  /** Whether the first crash ends the life. */
  readonly endsAtCrash: boolean;
  onTrace?(records: readonly TraceRecord[], recorder: Recorder): void;
  /** Calls `start` to start the services. When `signal` aborts it need not return, as its result is no longer awaited. */
  drive(start: () => Promise<void>, signal: AbortSignal): Promise<RecoveryReport | undefined>;
}

export interface Tally {
  readonly steps: readonly { readonly step: number; readonly fired: number; readonly times: number }[];
  readonly stateChanges: Readonly<Record<string, number>>;
  readonly durationMs: number;
}

export interface ClusterRun {
  readonly observations: Observations;
  /** Why it did not run its course, unless a crash ended it. */
  readonly harnessError?: string;
  readonly tally: Tally;
  readonly folder: RunFolder;
}

/** The harnessError of Ctrl-C. */
export const INTERRUPTED = 'interrupted';

/** The reason with which a life is aborted when a crash has already decided it. */
const CRASHED = Symbol('crashed');

export async function live(
  harness: Harness,
  path: string,
  script: Script,
  interrupt: AbortSignal,
): Promise<ClusterRun> {
  const { agent, testbed } = harness;
  const began = performance.now();
  const folder = new RunFolder(path);
  const recorder: Recorder = new Recorder(harness.options.cluster, folder, {
    hasStarted: (node) => script.hasStarted(node, recorder),
    onMemberOutput: (node, line) => disk.onOutput(node, line),
    onStateChange: (change) => void (agent.$closed || agent.noteStateChange.asEvent(change)),
  });
  const ending = new AbortController();
  const disk = new DiskWatch(harness.workspace.path());
  const outsideFaults = new OutsideFaults(harness.faultMakers, (warning) => harness.warnOnce(warning));
  let starting: Promise<void> | undefined;
  harness.life = {
    record(lines, history) {
      const trace = recorder.record(lines, history);
      script.onTrace?.(trace, recorder);
    },
    runProgram: (name, limitMs) =>
      withDeadline(ending.signal, limitMs, (signal) => runUserProgram(harness, folder, name, signal)),
    // Under `up` a step can fire while services are still being started.
    operate: async (node, operation) =>
      (await starting?.then(() => testbed.operate(node, operation), ignore)) ?? { processes: 0 },
    startFault: async (fault) =>
      (await starting?.then(() => outsideFaults.start(fault), ignore)) ?? undefined,
    endFault: (id) => outsideFaults.end(id),
  };

  const unlink = [interrupt, harness.failure].map((signal) => forward(signal, ending));
  const observer = outsideFaults.excusing(observerOf(harness, recorder, script, ending), ending);
  let recovery: RecoveryReport | undefined;
  let harnessError: string | undefined;
  try {
    await agent.open(harness.sessionPlan);
    const start = (): Promise<void> => (starting = startInTime(testbed, observer, ending.signal));
    recovery = await unlessAborted(script.drive(start, ending.signal), ending.signal);
  } catch (error) {
    if (error !== CRASHED) harnessError = error === interrupt.reason ? INTERRUPTED : messageOf(error);
  }

  ending.abort();
  await starting?.catch(ignore);
  const summary = await agent.close().catch((): SessionSummary => ({ steps: [], stateCounts: {} }));
  await outsideFaults.close();
  harness.guard(() => disk.measure());
  await testbed.stop().catch((error: unknown) => harness.fail(error));
  for (const undo of unlink) undo();
  harness.life = undefined;

  harnessError = (await harness.whyFailed()) ?? disk.problem ?? harnessError;
  const tally = tallyOf(script, summary, Math.round(performance.now() - began));
  folder.close();
  return { observations: withSummary(recorder.observations(recovery), summary), harnessError, tally, folder };
}

function withSummary(observations: Observations, summary: SessionSummary): Observations {
  const { steps, peering, expiredCertificate = observations.expiredCertificate } = summary;
  return { ...observations, steps, peering, expiredCertificate };
}

function tallyOf({ sequence }: Script, { steps, stateCounts }: SessionSummary, durationMs: number): Tally {
  const own = steps.filter(({ injection }) => injection === undefined);
  return {
    steps: sequence.map(({ times }, step) => ({ step, fired: own[step]?.fired ?? 0, times })),
    stateChanges: stateCounts,
    durationMs,
  };
}

function ignore(): void {}

function startInTime(testbed: Testbed, observer: Observer, ending: AbortSignal): Promise<void> {
  return withDeadline(ending, LONGEST_START_MS, (signal) =>
    testbed.start(observer, signal).catch((error: unknown) => {
      if (!signal.aborted || ending.aborted) throw error;
      throw new EnvironmentError(
        'the services had not all started after 15 minutes: does one wait for a job that never ends?',
      );
    }),
  );
}

function observerOf(harness: Harness, recorder: Recorder, script: Script, ending: AbortController): Observer {
  const falseStarts = new Map<string, number>();
  const onFalseStart = (crash: Crash): void => {
    const { node, exitCode, output } = crash;
    falseStarts.set(node, (falseStarts.get(node) ?? 0) + 1);
    const policy = harness.options.cluster.members.find(({ name }) => name === node)?.service.restart ?? 'no';
    if (policy !== 'no' && (falseStarts.get(node) ?? 0) < MOST_FALSE_STARTS) return;
    const lines = output.map((line) => `\n  ${line}`).join('');
    ending.abort(
      new EnvironmentError(
        `${node} exited with status ${String(exitCode)} before the cluster was up:${lines}`,
      ),
    );
  };
  return {
    onError: (error) => harness.fail(error),
    onOutput: (instance, line) => harness.guard(() => recorder.output(instance, line)),
    onExit(instance, exitCode) {
      const crash = recorder.exit(instance, exitCode);
      if (!crash) {
        if (exitCode !== 0) {
          harness.warnOnce(`${instance}, which is no member, exited with status ${exitCode}`);
        }
      } else if (!script.hasStarted(instance, recorder)) {
        onFalseStart(crash);
      } else if (script.endsAtCrash) {
        ending.abort(CRASHED);
      }
    },
  };
}
