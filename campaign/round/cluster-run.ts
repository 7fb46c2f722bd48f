import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProgramName } from '../../agent/clients/command-driver.ts';
import type { Remote } from '../../agent/link.ts';
import type { AgentApi, HostApi, SessionSummary } from '../../agent/protocol.ts';
import { needsFileLayer } from '../../faults/index.ts';
import { forward, unlessAborted, withDeadline } from '../../model/abort.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import type { MachineReading } from '../../model/machine.ts';
import type { Crash, ProgramResult, RecoveryReport } from '../../model/records/observations.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import { clockNemeses } from '../../runtime/nemeses/clock.ts';
import { alterDataNemesis } from '../../runtime/nemeses/data/index.ts';
import { bypassNemesis } from '../../runtime/nemeses/packets.ts';
import { commandNemesis, operateNemesis } from '../../runtime/nemeses/primitives.ts';
import { relaunchNemesis } from '../../runtime/nemeses/relaunch.ts';
import { RunningFaults } from '../../runtime/nemeses/running-faults.ts';
import type { RuntimeNemesis } from '../../runtime/nemeses/runtime-nemesis.ts';
import type { FileObserver, Observer } from '../../runtime/runtime.ts';
import { DiskWatch } from '../recording/disk-watch.ts';
import { NewLaunches } from '../recording/new-launches.ts';
import { Recorder } from '../recording/recorder.ts';
import { LeaderUntold } from '../roles.ts';
import { RunFolder } from '../store/run-folder.ts';
import type { Harness } from './harness.ts';
import { withMaskedError, withoutSecrets } from './masking.ts';
import { INTERRUPTED, type RunRecord, type Tally } from './run-record.ts';
import { sessionPlanOf } from './session-plan.ts';

/** Some members exit until their peers are up, and rely on their restart policy for that. */
const MOST_FALSE_STARTS = 3;

/** Long enough to pull or build images. */
const LONGEST_START_MS = 15 * 60_000;

const PROGRAM_LINES_KEPT = 20;

const MACHINE_READING_MS = 500;

/** The reason with which a run is aborted when a crash has already decided it. */
const CRASHED = Symbol('crashed');

export interface ClusterRunOptions {
  readonly sequence: Sequence;
  readonly endsAtCrash: boolean;
  /** Puts the members' data on the file layer even if `sequence` does not need that. */
  readonly fileLayer?: boolean;
  readonly interrupt?: AbortSignal;
  readonly onTrace?: (records: readonly TraceRecord[]) => void;
  /** Gets the last reading of the run. */
  readonly onMachine?: (reading: MachineReading) => void;
}

/** One run of a cluster, from fresh data to its removal. It records all that happens, and answers the agent's calls. */
export class ClusterRun {
  /** The members that have come up. An exit of one of these is a crash, and of any other a false start. */
  readonly started = new Set<string>();
  readonly recorder: Recorder;
  readonly hasFileLayer: boolean;
  readonly #folder: RunFolder;
  readonly #agent: Remote<AgentApi>;
  readonly #disk: DiskWatch;
  readonly #faults: RunningFaults;
  readonly #newLaunches = new NewLaunches();
  readonly #falseStarts = new Map<string, number>();
  readonly #ending = new AbortController();
  readonly #beganMs = performance.now();
  #starting: Promise<void> | undefined;

  constructor(
    private readonly harness: Harness,
    path: string,
    private readonly options: ClusterRunOptions,
  ) {
    this.#folder = new RunFolder(path);
    this.#disk = new DiskWatch(harness.workspace.path());
    this.#faults = new RunningFaults(this.#nemeses(), {
      isInMemory: harness.options.isInMemory,
      warn: (warning) => harness.warnOnce(warning),
    });
    this.#agent = harness.agent.connect(this.#hostApi());
    this.hasFileLayer = options.fileLayer === true || needsFileLayer(options.sequence);
    this.recorder = new Recorder(harness.options.cluster, this.#folder, {
      hasStarted: (node) => this.started.has(node),
      onMemberOutput: (node, line) => this.#disk.onOutput(node, line),
      onStateChange: (change) => void (this.ending.aborted || this.#agent.noteStateChange.asEvent(change)),
    });
  }

  get ending(): AbortSignal {
    return this.#ending.signal;
  }

  /** Runs `phases` and then removes the cluster. A crash, Ctrl-C or a failure of ours ends the run without waiting for them. */
  async drive(phases: (agent: Remote<AgentApi>) => Promise<RecoveryReport | undefined>): Promise<RunRecord> {
    const { harness, ending } = this;
    const { interrupt } = this.options;
    const unlink = [interrupt, harness.failure].map((signal) => signal && forward(signal, this.#ending));
    let recovery: RecoveryReport | undefined;
    let problem: string | undefined;
    let refusal: LeaderUntold | undefined;
    try {
      await this.#agent.open(sessionPlanOf(harness, this.#faults.kinds));
      // A peer that bypasses the proxy may be why a phase failed, or may have joined late.
      const checkPeers = (): unknown => ending.aborted || harness.checkForUnproxiedPeers();
      recovery = await unlessAborted(phases(this.#agent).finally(checkPeers), ending);
    } catch (error) {
      if (error instanceof LeaderUntold) refusal = error;
      if (error !== CRASHED) problem = error === interrupt?.reason ? INTERRUPTED : messageOf(error);
    }

    const summary = await this.#stop();
    for (const undo of unlink) undo?.();
    this.#folder.close();
    if (refusal) throw refusal;
    const { steps, peering, expiredCertificate, machine } = summary;
    if (machine) this.options.onMachine?.(machine);
    const seen = this.recorder.observations();
    const observations = {
      ...seen,
      ...{ recovery, steps, peering, expiredCertificate: expiredCertificate ?? seen.expiredCertificate },
    };
    const harnessError = (await harness.whyFailed()) ?? this.#disk.problem ?? problem;
    const record = { observations, harnessError, tally: this.#tally(summary), folder: this.#folder };
    return withoutSecrets(record, harness.options.mask);
  }

  /** Starts the services. */
  start(): Promise<void> {
    const { testbed, options } = this.harness;
    const observer = this.#faults.excusing(this.#observer(), this.#ending);
    const files = this.hasFileLayer ? this.#fileObserver() : undefined;
    return (this.#starting = withDeadline(this.ending, LONGEST_START_MS, (signal) =>
      testbed.start(observer, signal, files).then(options.onStarted, (error: unknown) => {
        if (!signal.aborted || this.ending.aborted) throw error;
        throw new EnvironmentError(
          'the services had not all started after 15 minutes: does one wait for a job that never ends?',
        );
      }),
    ));
  }

  /** From now until the run ends. */
  watchMachine(onReading: (reading: MachineReading) => void): void {
    const watch = async (): Promise<void> => {
      for (;;) {
        await sleep(MACHINE_READING_MS, undefined, { signal: this.ending });
        onReading(await this.#agent.readMachine());
      }
    };
    // It ends by the run's abort or the agent's loss, and `drive` reports both.
    watch().catch(() => undefined);
  }

  async #stop(): Promise<SessionSummary> {
    const { harness } = this;
    this.#ending.abort();
    await this.#starting?.catch(() => undefined);
    const summary = await this.#agent.close().catch((): SessionSummary => ({ steps: [], stateCounts: {} }));
    this.#agent.$close();
    await this.#faults.close();
    harness.guard(() => this.#disk.measure());
    await harness.testbed.stop().catch((error: unknown) => harness.fail(error));
    return summary;
  }

  /** Under `up` a sequence begins while services are still being started. If they never start, the work is not done. */
  async #onceStarted<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    return this.#starting?.then(work, () => undefined);
  }

  #nemeses(): RuntimeNemesis[] {
    const { testbed, workspace, options } = this.harness;
    const onceStarted = (nemesis: RuntimeNemesis): RuntimeNemesis => ({
      kinds: nemesis.kinds,
      hasFallback: nemesis.hasFallback,
      start: (fault) => this.#onceStarted(() => nemesis.start(fault, undefined)),
    });
    const onServices = [
      ...clockNemeses(testbed, operateNemesis(testbed)),
      commandNemesis(testbed, this.ending, (node, line) => this.#log(`exec-${node}`, line)),
      relaunchNemesis(testbed, options.cluster, workspace, (node) => this.#newLaunches.add(node)),
      alterDataNemesis(testbed, options.cluster),
      ...testbed.nemeses,
    ];
    return [bypassNemesis(testbed), ...onServices.map(onceStarted)];
  }

  /** The agent's session may close while an operation waits, and that operation then goes on. */
  #fileObserver(): FileObserver {
    const { ending } = this;
    return {
      reach: async (event) =>
        ending.aborted ? undefined : this.#agent.reachFile(event).catch(() => undefined),
      onActivity: (activity) => void (ending.aborted || this.#agent.noteFileActivity.asEvent(activity)),
    };
  }

  #hostApi(): HostApi {
    const { harness } = this;
    const { testbed, options } = harness;
    return {
      record: (lines, history) =>
        harness.guard(() => {
          const trace = this.recorder.record(
            lines,
            history.map((event) => withMaskedError(event, options.mask)),
          );
          for (const record of trace) this.#newLaunches.onRecord(record);
          this.options.onTrace?.(trace);
        }),
      runProgram: (name, limitMs) =>
        withDeadline(this.ending, limitMs, (signal) => this.#runProgram(name, signal)),
      excuse: (node, isExcused) => this.recorder.excuse(node, isExcused),
      noteDamage: (node) => this.recorder.noteDamage(node),
      warn: (warning) => harness.warnOnce(warning),
      fail: (cause) => harness.fail(new EnvironmentError(cause)),
      startFault: (fault) => this.#faults.start(fault),
      stopFault: (id) => this.#faults.stop(id),
      watchFiles: (matches) =>
        this.#onceStarted(async () => (this.ending.aborted ? undefined : testbed.watchFiles(matches))),
      readFile: (node, path) => testbed.container(node).readFile(path),
    };
  }

  /** Runs one of the programs under `commands` in its service. All of its output goes to a log of its own. */
  async #runProgram(name: ProgramName, signal: AbortSignal): Promise<ProgramResult> {
    const { harness } = this;
    const { commands } = harness.options.cluster.deployment.settings;
    const command = commands?.[name];
    assert(command, `x-conan has no ${name} program`);
    let output: string[] = [];
    const onLine = (printed: string): void => {
      if (signal.aborted) return;
      output = [...output, harness.options.mask(printed)].slice(-PROGRAM_LINES_KEPT);
      this.#log(name, printed);
    };
    const status = await harness.testbed.container(commands.service).exec(command, onLine, signal);
    return { status: signal.aborted ? undefined : status, output };
  }

  #log(command: string, line: string): void {
    const { harness } = this;
    if (this.ending.aborted) return;
    harness.guard(() =>
      this.#folder.append(`logs/commands/${command}.log`, `${harness.options.mask(line)}\n`),
    );
  }

  #observer(): Observer {
    const { harness } = this;
    return {
      onError: (error) => harness.fail(error),
      onOutput: (instance, line) =>
        harness.guard(() => this.recorder.output(instance, harness.options.mask(line))),
      onExit: (instance, exitCode) => this.#onExit(instance, exitCode),
    };
  }

  #onExit(instance: string, exitCode: number): void {
    const exit = this.recorder.exit(instance, exitCode);
    if (!exit) {
      if (exitCode !== 0 && !this.recorder.isMember(instance)) {
        this.harness.warnOnce(`${instance}, which is no member, exited with status ${exitCode}`);
      }
    } else if ('notice' in exit) {
      if (this.#hasRestartPolicy(instance)) return;
      const problem = `${instance} exited by design, and nothing starts it again: give its service "restart: always". It printed: ${exit.notice}`;
      if (this.options.endsAtCrash) this.#ending.abort(new EnvironmentError(problem));
      else this.harness.warnOnce(problem);
    } else if (!this.started.has(instance)) {
      this.#onFalseStart(exit);
    } else if (this.options.endsAtCrash) {
      // A plain exit of a command that has never run is likelier a slip in the step than a defect.
      const isSlip = exit.fatalLine === undefined && this.#newLaunches.has(instance);
      this.#ending.abort(isSlip ? failedStart(exit, 'as a step started it in another way') : CRASHED);
    }
  }

  #onFalseStart(crash: Crash): void {
    const { node } = crash;
    const count = (this.#falseStarts.get(node) ?? 0) + 1;
    this.#falseStarts.set(node, count);
    if (this.#hasRestartPolicy(node) && count < MOST_FALSE_STARTS) return;
    this.#ending.abort(failedStart(crash, 'before the cluster was up'));
  }

  #hasRestartPolicy(node: string): boolean {
    return this.harness.options.cluster.members.some(({ name, service }) => name === node && service.restart);
  }

  #tally({ steps, stateCounts }: SessionSummary): Tally {
    const own = steps.filter(({ injection }) => injection === undefined);
    return {
      steps: this.options.sequence.map(({ times }, step) => ({
        step,
        fired: own[step]?.fired ?? 0,
        times,
        firedMs: own[step]?.firedMs,
      })),
      stateChanges: stateCounts,
      durationMs: Math.round(performance.now() - this.#beganMs),
    };
  }
}

function failedStart({ node, exitCode, output }: Crash, when: string): EnvironmentError {
  const lines = output.map((line) => `\n  ${line}`).join('');
  return new EnvironmentError(`${node} exited with status ${String(exitCode)} ${when}:${lines}`);
}
