import assert from 'node:assert';
import { losePackets } from '../../compose/packet-loss.ts';
import { Random } from '../../fuzzer/random.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import type { HistoryEvent } from '../../model/history.ts';
import type { Aftermath } from '../../model/observations.ts';
import type { TraceRecord } from '../../model/trace.ts';
import { Proxy } from '../../proxy/proxy.ts';
import type { Client } from '../../targets/client.ts';
import { targetNamed } from '../../targets/index.ts';
import type { ClientSettings, Target } from '../../targets/target.ts';
import { deadlinesFor, LONGEST_WORKLOAD_MS } from './deadlines.ts';
import type { Deadlines } from './deadlines.ts';
import { Load } from './load.ts';
import { Prober, WORKLOAD_PREFIX } from './prober.ts';
import type { Exercise, Outside, Remote, SessionPlan, SessionSummary } from './protocol.ts';
import { until } from '../until.ts';

const FLUSH_INTERVAL_MS = 50;

/** The workload goes on for this many operations after the last fault, to show what the fault did. */
const CLOSING_OPERATIONS = 200;

/** The inside of one life of a cluster: its proxy and its clients. */
export class Session {
  readonly proxy: Proxy;
  readonly #target: Target;
  readonly #deadlines: Deadlines;
  readonly #closing = new AbortController();
  readonly #history: HistoryEvent[] = [];
  readonly #flushTimer = setInterval(() => this.#flush(this.proxy.tracer.takeSettled()), FLUSH_INTERVAL_MS);
  readonly #clients: Client[] = [];
  #settings: Promise<Map<string, ClientSettings>> | undefined;
  #prober: Prober | undefined;
  #load: Load | undefined;

  constructor(
    private readonly plan: SessionPlan,
    private readonly outside: Remote<Outside>,
  ) {
    this.#target = targetNamed(plan.system);
    this.#deadlines = deadlinesFor(plan.timeouts, this.#target);
    this.proxy = new Proxy({
      codec: this.#target.codec,
      nodes: plan.members.map(({ node }) => node),
      links: plan.links,
      withPayloads: plan.withPayloads,
      hurriesStart: plan.hurriesStart,
      control: {
        kill: (node) => outside.kill(node),
        revive: (node) => outside.revive(node),
        losePackets: (node, percent) => losePackets(node, percent, plan.links),
      },
      onWarning: (text) => void outside.warn.asEvent(text),
      onError: (error) => void outside.fail.asEvent(`a fault could not be made: ${messageOf(error)}`),
    });
  }

  async awaitReady(): Promise<void> {
    this.#prober = new Prober(await this.#newClients(), this.#deadlines, this.#closing.signal);
    await this.#prober.awaitReady();
    const unseen = this.plan.members.find(({ node }) => !this.proxy.connected.has(node));
    if (unseen) {
      const cause =
        'it uses another port than was detected (set "peer-port" in x-conan), or is not in this cluster';
      throw new EnvironmentError(`no peer traffic of ${unseen.node} reached the proxy: ${cause}`);
    }
  }

  async exercise({ sequence, workload, seed }: Exercise): Promise<Aftermath> {
    const workloadOf = this.#target.workloads[workload];
    assert(this.#prober && workloadOf);
    const load = new Load(await this.#newClients(), workloadOf(WORKLOAD_PREFIX, new Random(seed)), (event) =>
      this.#history.push({ ...event, ms: this.proxy.tracer.now() }),
    );
    this.#load = load;
    this.proxy.inject(sequence);
    await this.#awaitEndOfSequence(load);
    load.stop();
    await this.proxy.heal();
    return this.#prober.settle(() => load.close());
  }

  async close(): Promise<SessionSummary> {
    this.#closing.abort();
    const summary = { fired: [...this.proxy.fired], stateCounts: { ...this.proxy.stateCounts } };
    for (const client of this.#clients) client.close();
    await this.#load?.close();
    await this.proxy.close();
    clearInterval(this.#flushTimer);
    this.#flush(this.proxy.tracer.takeAll());
    return summary;
  }

  async #awaitEndOfSequence(load: Load): Promise<void> {
    const activity = (): { fired: string; ms: number; completed: number } => ({
      fired: this.proxy.fired.join(),
      ms: performance.now(),
      completed: load.completed,
    });
    let last = activity();
    const hasEnded = (): boolean => {
      const now = activity();
      const { progress } = this.proxy;
      if (progress === 'busy' || now.fired !== last.fired) last = now;
      const hasShownEnough = progress === 'done' && now.completed - last.completed >= CLOSING_OPERATIONS;
      return hasShownEnough || now.ms - last.ms > this.#deadlines.stepMs;
    };
    await until(hasEnded, LONGEST_WORKLOAD_MS, this.#closing.signal);
  }

  async #clientSettings(): Promise<Map<string, ClientSettings>> {
    const settings = new Map<string, ClientSettings>();
    for (const { node, address, client } of this.plan.members) {
      if (!client) continue;
      const read = async (path?: string): Promise<string | undefined> =>
        path === undefined ? undefined : this.outside.readFile(node, path);
      const tls = client.tls && { cert: await read(client.tls.cert), key: await read(client.tls.key) };
      settings.set(node, { ...client, address, tls, timeoutMs: this.#deadlines.requestMs });
    }
    return settings;
  }

  /** A new client of each member, which lives until the session closes at the latest. */
  async #newClients(): Promise<Map<string, Client>> {
    const settings = await (this.#settings ??= this.#clientSettings());
    this.#closing.signal.throwIfAborted();
    const clients = new Map([...settings].map(([node, each]) => [node, this.#target.connect(each)]));
    this.#clients.push(...clients.values());
    return clients;
  }

  #flush(trace: readonly TraceRecord[]): void {
    if (trace.length + this.#history.length > 0)
      void this.outside.record.asEvent(trace, this.#history.splice(0));
  }
}
