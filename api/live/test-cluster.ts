/** A cluster for a test suite: an `up` in the test's own process. */
import { stringify } from 'yaml';
import { RunFolder } from '../../campaign/store/run-folder.ts';
import { until } from '../../agent/until.ts';
import { readUserFile } from '../../compose/read-file.ts';
import { forward } from '../../model/abort.ts';
import { formatDuration } from '../../model/parsing/duration.ts';
import { EnvironmentError, InputError } from '../../model/errors.ts';
import type { InjectionStatus } from '../../model/sequence/injection.ts';
import type { WaitResult } from '../../model/records/status.ts';
import type { MessageRecord, StateRecord } from '../../model/records/trace.ts';
import type { RunResult } from '../../report/events.ts';
import { describeStatus, type LiveStatus } from '../../report/text/live.ts';
import type { Control, EventMatch, MessageMatch, WrittenStep } from '../control/control.ts';
import { USUAL_WAIT_MS } from '../control/requests.ts';
import { run, type RunOptions } from '../rounds/run.ts';
import type { LiveControl } from '../control/live-control.ts';
import { keepUp, type UpOptions, type UpResult } from './up.ts';

const USUAL_START_MS = 120_000;

export interface StartOptions extends Omit<UpOptions, 'durationMs'> {
  /** For the first election, once the services have started; two minutes unless given. */
  readonly timeoutMs?: number;
}

/** Steps as a sequence file spells them, or the path of such a file. */
export type Faults = readonly WrittenStep[] | { readonly file: string };

export interface RoundOptions extends Pick<RunOptions, 'workload' | 'seed'> {
  /** Starts from a copy of the running cluster's data, and not on fresh data. */
  readonly fromLive?: boolean;
  readonly faults?: Faults;
}

interface Patience {
  /** 30 seconds unless given. */
  readonly timeoutMs?: number;
}

/** Starts a cluster behind the proxy, and resolves once every member has spoken and one leads. */
export async function startCluster(options: StartOptions = {}): Promise<TestCluster> {
  const stopping = new AbortController();
  const unlink = options.signal && forward(options.signal, stopping);
  let ended!: Promise<UpResult>;
  const control = await new Promise<LiveControl>((resolve, reject) => {
    ended = keepUp({ ...options, signal: stopping.signal }, resolve).finally(unlink);
    ended.then((result) => reject(failedStart(result)), reject);
  });
  try {
    const { out } = await control.status();
    const cluster = new TestCluster(out, control, { options, stopping, ended });
    await cluster.waitUntil(hasFormed, { timeoutMs: options.timeoutMs ?? USUAL_START_MS });
    await control.awaitReportedLeader();
    return cluster;
  } catch (error) {
    stopping.abort();
    const result = await ended;
    throw result.verdict === 'pass' ? error : failedStart(result);
  }
}

/** Where nothing has told of roles, there may be no leader to wait for. */
function hasFormed({ members, leader }: LiveStatus): boolean {
  const hasRoles = members.some(({ role }) => role !== undefined);
  return members.every(({ silentMs }) => silentMs !== undefined) && (!hasRoles || leader !== undefined);
}

function failedStart({ reason, findings, out }: UpResult): Error {
  const cause = reason ?? findings[0]?.summary ?? 'it was interrupted';
  return new EnvironmentError(`the cluster did not start: ${cause}\nIts logs are in ${out}`);
}

export class TestCluster {
  readonly #rounds: Promise<unknown>[] = [];

  constructor(
    /** The run folder, with the trace and the logs. */
    readonly out: string,
    private readonly control: Control,
    private readonly run: { options: StartOptions; stopping: AbortController; ended: Promise<UpResult> },
  ) {}

  status(): Promise<LiveStatus> {
    return this.control.status();
  }

  /** The `HOST:PORT` on which a port of a service is published. */
  async addressOf(service: string, port: number): Promise<string> {
    const found = (await this.status()).ports.find((each) => each.service === service && each.port === port);
    if (!found) {
      throw new InputError(`${service} does not publish ${port}; list it under "ports" in the Compose file`);
    }
    return found.address;
  }

  /** Starts a rule, such as "isolate the leader", or a sequence. What is due at once has taken hold when this resolves. */
  async inject(
    what: string | Faults,
    { repeat }: { readonly repeat?: boolean } = {},
  ): Promise<InjectionStatus> {
    if (typeof what === 'string') return this.control.inject({ rule: what, repeat });
    const sequence = 'file' in what ? { file: readUserFile(what.file), title: what.file } : { steps: what };
    return this.control.inject({ ...sequence, repeat });
  }

  /** Ends one injection, or all. Gives those that it ended, with their hit counts. */
  heal(injection?: Pick<InjectionStatus, 'id'>): Promise<InjectionStatus[]> {
    return this.control.heal(injection?.id);
  }

  /** The next message or state change that matches. To catch the effect of an action, call this first and await it afterwards. */
  waitFor(match: EventMatch, patience?: Patience): Promise<StateRecord>;
  waitFor(match: MessageMatch, patience?: Patience): Promise<MessageRecord>;
  async waitFor(
    match: EventMatch | MessageMatch,
    { timeoutMs = USUAL_WAIT_MS }: Patience = {},
  ): Promise<WaitResult> {
    const found = await this.control.wait({ for: match, timeout: formatDuration(timeoutMs) });
    if (!found) throw await this.#timeUp(`nothing matched ${JSON.stringify(match)}`, timeoutMs);
    return found;
  }

  /** The first status that meets the condition, which may be the present one. */
  async waitUntil(
    condition: (status: LiveStatus) => boolean,
    { timeoutMs = USUAL_WAIT_MS }: Patience = {},
  ): Promise<LiveStatus> {
    const attempt = (): Promise<LiveStatus | false> => this.status().then((now) => condition(now) && now);
    // A cluster that has stopped gives no status, which ends the wait.
    const status = await until(attempt, timeoutMs);
    if (!status) throw await this.#timeUp('the cluster did not get there', timeoutMs);
    return status;
  }

  /** Runs and judges one round on a cluster of its own, in `rounds/` of the run folder. This one serves on. */
  round(options: RoundOptions = {}): Promise<RunResult> {
    const folder = new RunFolder(this.out).pathOfRound(this.#rounds.length + 1);
    const round = this.#runRound(options, folder);
    this.#rounds.push(round);
    return round;
  }

  /** Heals, removes all that was started, and judges the trace and the output. It may be called again. */
  async dispose(): Promise<UpResult> {
    this.run.stopping.abort();
    await Promise.allSettled(this.#rounds);
    return this.run.ended;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.dispose();
  }

  async #runRound({ faults = [], fromLive, ...work }: RoundOptions, out: string): Promise<RunResult> {
    const { options, stopping } = this.run;
    const { runtime } = await this.status();
    const file =
      'file' in faults
        ? faults.file
        : new RunFolder(out).write('faults.yml', stringify({ version: 1, steps: faults }));
    return run({
      ...options,
      ...work,
      fromLive: fromLive && this.out,
      runtime,
      out,
      faults: file,
      signal: stopping.signal,
    });
  }

  async #timeUp(problem: string, timeoutMs: number): Promise<Error> {
    const status = describeStatus(await this.status());
    return new Error([`${problem} within ${formatDuration(timeoutMs)}`, ...status].join('\n'));
  }
}
