import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Logger } from 'pino';
import type { Cluster } from '../../deployment/deployment.ts';
import type { NemesisChoice } from '../../model/records/fault-record.ts';
import { withChangedFilesMounted } from '../../runtime/data/changed-files.ts';
import type { Runtime, Testbed } from '../../runtime/runtime.ts';
import { watchForUnproxiedPeers } from '../../runtime/network/unproxied-peers.ts';
import { Workspace } from '../../runtime/host/workspace.ts';
import type { PublishedAddress } from '../../model/cluster.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import { Link, type Remote } from '../../agent/link.ts';
import type { AgentApi, HostApi } from '../../agent/protocol.ts';
import type { Mask } from './masking.ts';

const AGENT_SCRIPT = fileURLToPath(new URL('../../agent/bundle.mjs', import.meta.url));

export interface HarnessOptions {
  readonly cluster: Cluster;
  readonly runtime: Runtime;
  readonly out: string;
  /** Under `up` the cluster is the user's to talk to, and starts exactly as it would without us. */
  readonly purpose: 'up' | 'rounds';
  readonly withPayloads: boolean;
  readonly isInMemory?: boolean;
  readonly systemFaults: NemesisChoice;
  /** Takes the project's secrets out of a text. */
  readonly mask: Mask;
  /** Awaited each time that all services have started. */
  readonly onStarted: () => Promise<void>;
  readonly logger: Logger;
  /** Ctrl-C. */
  readonly signal: AbortSignal;
}

/** A cluster's testbed and the line to its agent, ready to start the cluster any number of times. */
export class Harness {
  readonly #link: Link<AgentApi>;
  readonly #failure = new AbortController();
  readonly #warned = new Set<string>();

  private constructor(
    readonly options: HarnessOptions,
    readonly testbed: Testbed,
    readonly workspace: Workspace,
    readonly published: readonly PublishedAddress[],
    /** Throws if a member has had a peer that is no member. */
    readonly checkForUnproxiedPeers: () => Promise<void>,
  ) {
    const { stdin, stdout, stderr } = testbed.agent;
    this.#link = new Link(stdout, stdin);
    this.#link.listen().catch((error: unknown) => this.#lose(messageOf(error)));
    void text(stderr).then((complaint) => this.#lose(complaint.trim()));
  }

  /** Runs `use`, and then removes all that was started, however it ends. */
  static with<Result>(options: HarnessOptions, use: (harness: Harness) => Promise<Result>): Promise<Result> {
    const { cluster, runtime, out, purpose, logger, signal } = options;
    const publishesPorts = purpose === 'up';
    return Workspace.with({ out, runtime: runtime.name }, logger, async (workspace) => {
      workspace.checkAlone();
      const published: PublishedAddress[] = [];
      const testbed = await runtime.prepare(withChangedFilesMounted(cluster, workspace), {
        workspace,
        agentScript: AGENT_SCRIPT,
        publishesPorts,
        onPublished: (port) => published.push(port),
        isInMemory: options.isInMemory ?? false,
        systemFaults: options.systemFaults,
        logger,
        signal,
      });
      const checkForUnproxiedPeers = await watchForUnproxiedPeers(cluster, testbed);
      return use(new Harness(options, testbed, workspace, published, checkForUnproxiedPeers));
    });
  }

  /** Aborted, with the cause, once something of ours has failed for good. */
  get failure(): AbortSignal {
    return this.#failure.signal;
  }

  /** After Ctrl-C, or a failure of ours, no further round can be run. */
  get isOver(): boolean {
    return this.options.signal.aborted || this.failure.aborted;
  }

  /** Begins a session with the agent, which may call `host` until the session is closed. */
  connect(host: HostApi): Remote<AgentApi> {
    return this.#link.open(host);
  }

  /** When the engine goes, the first that we notice may be the end of the proxy. */
  async whyFailed(): Promise<string | undefined> {
    if (!this.failure.aborted) return undefined;
    return (await this.testbed.whyBroken?.()) ?? messageOf(this.failure.reason);
  }

  fail(error: unknown): void {
    this.#failure.abort(error);
  }

  /** For callbacks, which have no caller to throw to. */
  guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.fail(error);
    }
  }

  warnOnce(warning: string): void {
    if (!this.#warned.has(warning)) this.options.logger.warn(this.options.mask(warning));
    this.#warned.add(warning);
  }

  #lose(complaint: string): void {
    const error = new EnvironmentError(`the proxy stopped unexpectedly${complaint && `:\n${complaint}`}`);
    this.fail(error);
    this.#link.close(error);
  }
}
