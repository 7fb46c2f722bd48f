import assert from 'node:assert';
import { ChurnWatch } from '../checker/recovery/churn.ts';
import { cutBypasses } from '../runtime/network/bypass.ts';
import { losePackets } from '../runtime/network/packet-loss.ts';
import { EnvironmentError, messageOf } from '../model/errors.ts';
import type { RecoveryReport } from '../model/records/observations.ts';
import { isClientOperation, isSystemFault } from '../model/sequence/sequence.ts';
import type { Sequence } from '../model/sequence/sequence.ts';
import { MonitorService } from '../proxy/observation/monitor-service.ts';
import { Proxy } from '../proxy/proxy.ts';
import type { Client } from '../targets/clients/client.ts';
import { inKeyspace } from '../targets/clients/keyspace.ts';
import type { Target } from '../targets/target.ts';
import { until } from './until.ts';
import { ClientDriver } from './clients/client-driver.ts';
import type { ClientDriverParts } from './clients/client-driver.ts';
import { CommandDriver } from './clients/command-driver.ts';
import { deadlinesFor, LONGEST_WORKLOAD_MS, recoveryMsAfter } from './deadlines.ts';
import type { Deadlines } from './deadlines.ts';
import { COMMAND_WORKLOAD, NO_WORKLOAD } from './clients/driver.ts';
import type { Driver } from './clients/driver.ts';
import { Keyring } from './keyring.ts';
import { withLag } from './lag-meter.ts';
import { createMix } from './clients/mix.ts';
import type { HostApi, Remote, SessionPlan, SessionSummary, Work } from './protocol.ts';
import { awaitQuiet } from './quiet.ts';
import { StepClients } from './clients/step-clients.ts';
import { TraceSender } from './trace-sender.ts';

/** How things stood when the sequence last did something. */
interface Activity {
  readonly fired: string;
  readonly ms: number;
  readonly workDone: number;
}

/** The inside of one life of a cluster: its proxy, and in a round its driver. */
export class Session {
  readonly proxy: Proxy;
  readonly monitorService: MonitorService;
  readonly #deadlines: Deadlines;
  readonly #keyring: Keyring;
  readonly #closing = new AbortController();
  readonly #sender: TraceSender;
  readonly #stepClients: StepClients;
  #driver: Driver | undefined;
  #churn: ChurnWatch | undefined;

  constructor(
    private readonly plan: SessionPlan,
    private readonly target: Target,
    private readonly outside: Remote<HostApi>,
  ) {
    this.#deadlines = deadlinesFor(plan.timeouts, target);
    this.#keyring = new Keyring(plan.members, (node, path) => outside.readFile(node, path));
    this.#stepClients = new StepClients(this.#clientParts);
    this.proxy = new Proxy({
      askClient: (operation) => this.#stepClients.operate(operation),
      codec: target.codec,
      nodes: plan.members.map(({ node }) => node),
      links: plan.links,
      clientLinks: plan.clientLinks,
      withPayloads: plan.withPayloads,
      hurriesStart: plan.hurriesStart,
      identityOf: (node, side) => this.#keyring.identityOf(node, side),
      control: {
        operate: (node, operation) => outside.operate(node, operation),
        cutBypasses: (routes) => cutBypasses(routes, plan.links, (node, script) => outside.nft(node, script)),
        losePackets: (node, percent) => losePackets(node, percent, plan.links),
        outside: { kinds: plan.outsideKinds, start: outside.startFault, end: outside.endFault },
      },
      onWarning: (text) => void (this.#closing.signal.aborted || outside.warn.asEvent(text)),
      onError: (error) => void outside.fail.asEvent(`the proxy failed: ${messageOf(error)}`),
    });
    this.#sender = new TraceSender({
      proxy: this.proxy,
      send: outside.record,
      onRecord: (record) => this.#churn?.add(record),
    });
    this.monitorService = new MonitorService(plan.monitor, {
      onStateChange: (change) => this.proxy.noteStateChange(change),
      onWarning: (text) => void outside.warn.asEvent(text),
    });
  }

  async awaitReady(work: Work): Promise<void> {
    this.#driver = this.#driverFor(work);
    await this.#driver.awaitReady();
    // A quorum can serve before the last member has joined it.
    const unseen = (): string[] =>
      this.plan.members.map(({ node }) => node).filter((node) => !this.proxy.hasSeen(node));
    if (await until(() => unseen().length === 0, this.#deadlines.recoveryMs, this.#closing.signal)) return;
    const causes =
      'the peer port is not the one detected (set "peer-port" in x-conan), or it is not in this cluster';
    throw new EnvironmentError(`no peer traffic of ${unseen().join(', ')} reached the proxy: ${causes}`);
  }

  async exercise(sequence: Sequence, isTrial: boolean): Promise<RecoveryReport> {
    const driver = this.#driver;
    assert(driver, 'the cluster was never ready');
    if (sequence.some(({ inject }) => inject.some(isClientOperation))) await this.#stepClients.prepare();
    await driver.start();
    // The faults of a session that is over would strike the next one's cluster.
    this.#closing.signal.throwIfAborted();
    // The first election is no churn, and a round without faults should not have to wait it out.
    this.#sender.catchUp();
    const watch = (this.#churn = new ChurnWatch(this.#deadlines.calmMs));
    const began = performance.now();
    this.proxy.inject(sequence);
    const lastBusy = await this.#awaitEndOfSequence(driver, isTrial);
    driver.pause();
    await this.proxy.heal();
    // A node or link may have been down until now, which a message fault cannot bring about.
    const ended = sequence.some(({ inject }) => inject.some(isSystemFault)) ? performance.now() : lastBusy.ms;
    this.#deadlines.recoveryMs =
      recoveryMsAfter(ended - began, this.plan.timeouts, this.target) + this.proxy.backOffMs;
    const limits = { limitMs: this.#deadlines.recoveryMs, signal: this.#closing.signal };
    return withLag(this.plan.timeouts, async () =>
      awaitQuiet(await driver.settle(lastBusy.workDone), {
        ...limits,
        ongoing: () => watch.ongoing(this.#sender.catchUp()),
      }),
    );
  }

  async close(): Promise<SessionSummary> {
    this.#closing.abort();
    this.monitorService.close();
    const summary = {
      steps: this.proxy.injections.outcomes,
      peering: this.proxy.peering,
      expiredCertificate: this.#keyring.expired,
      stateCounts: { ...this.proxy.stateCounts },
    };
    await this.#driver?.close();
    await this.#stepClients.close();
    await this.proxy.close();
    await this.#sender.close();
    return summary;
  }

  /** The work goes on for one unit after the last fault, or until the cursor has stood still for too long. */
  async #awaitEndOfSequence(driver: Driver, isTrial: boolean): Promise<Activity> {
    const { stepMs, requiredStepMs } = this.#deadlines;
    const cursor = this.proxy.injections.first?.cursor;
    const activity = (): Activity => ({
      fired: this.proxy.fired.join(),
      ms: performance.now(),
      workDone: driver.workDone,
    });
    let last = activity();
    const hasEnded = (): boolean => {
      const now = activity();
      const { progress } = this.proxy;
      if (progress === 'busy' || now.fired !== last.fired) last = now;
      const mustFire = !isTrial && cursor?.armed !== undefined && !cursor.armed.optional;
      if (now.ms - last.ms <= (mustFire ? requiredStepMs : stepMs)) {
        return progress === 'done' && now.workDone - last.workDone >= 1;
      }
      if (!cursor?.skipOptional()) return true;
      last = { ...last, ms: now.ms };
      return false;
    };
    await until(hasEnded, LONGEST_WORKLOAD_MS, this.#closing.signal);
    return last;
  }

  #driverFor(work: Work): Driver {
    const { workload } = work;
    const parts = { deadlines: this.#deadlines, signal: this.#closing.signal };
    const { commands } = this.plan;
    if (commands && workload === COMMAND_WORKLOAD) {
      return new CommandDriver({
        ...parts,
        commands,
        run: (name, limitMs) => this.outside.runProgram(name, limitMs),
      });
    }
    if (workload === NO_WORKLOAD) return new ClientDriver(this.#clientParts);
    const workloads = createMix(this.target, work, this.#deadlines.requestMs);
    return new ClientDriver({ ...this.#clientParts, workloads });
  }

  get #clientParts(): ClientDriverParts {
    return {
      deadlines: this.#deadlines,
      signal: this.#closing.signal,
      connect: () => this.#connect(),
      record: (event) => this.#sender.note(event),
    };
  }

  async #connect(): Promise<Map<string, Client>> {
    const settings = this.plan.members.map(async ({ node, address, client }) => {
      assert(client, `${node} has no client port`);
      const tls = client.tls && (await this.#keyring.read(node, client.tls));
      return [node, { ...client, address, tls, timeoutMs: this.#deadlines.requestMs }] as const;
    });
    const clients = (await Promise.all(settings)).map(
      ([node, each]) => [node, inKeyspace(this.target.connect(each), this.plan.keyspace)] as const,
    );
    return new Map(clients);
  }
}
