import assert from 'node:assert';
import { ChurnWatch } from '../checker/recovery/churn.ts';
import { messageOf } from '../model/errors.ts';
import type { TraceRecord } from '../model/records/trace.ts';
import type { Protocol } from '../protocols/protocol.ts';
import { Roster } from '../protocols/roster.ts';
import { MonitorService } from '../proxy/observation/monitor-service.ts';
import { Proxy } from '../proxy/proxy.ts';
import type { Client } from '../targets/clients/client.ts';
import type { Operator } from '../targets/operator.ts';
import { faultsOf, workloadsOf, type ClientSettings, type Target } from '../targets/target.ts';
import { COMMAND_WORKLOAD, MIX_SIGN, NO_WORKLOAD } from '../workloads/names.ts';
import { ClientDriver, type ClientDriverParts } from './clients/client-driver.ts';
import { CommandDriver } from './clients/command-driver.ts';
import type { Driver } from './clients/driver.ts';
import { createMix } from './clients/mix.ts';
import { pollStatus } from './clients/status-poller.ts';
import { StepClients } from './clients/step-clients.ts';
import { Keyring } from './keyring.ts';
import type { Remote } from './link.ts';
import { nemesesOf } from './nemeses.ts';
import { maintenanceNemeses } from './operator/maintenance.ts';
import { Membership } from './operator/membership.ts';
import { memberAt, Operators } from './operator/operators.ts';
import type { HostApi, PlannedMember, SessionPlan, SessionSummary, Work } from './protocol.ts';
import { activityOf } from './round/activity.ts';
import { deadlinesFor, type Deadlines } from './round/deadlines.ts';
import { watchMachine } from './round/machine-watch.ts';
import { TraceSender } from './trace-sender.ts';

/** The agent's part in one run of a cluster: it wires the proxy, the clients and the line to the command together. */
export class Session {
  readonly proxy: Proxy;
  readonly monitorService: MonitorService;
  readonly deadlines: Deadlines;
  readonly sender: TraceSender;
  readonly stepClients: StepClients;
  readonly operators: Operators;
  readonly membership: Membership;
  readonly readMachine: ReturnType<typeof watchMachine>;
  readonly #roster = new Roster();
  readonly #keyring: Keyring;
  readonly #written = new Map<string, Set<string>>();
  readonly #clientScope = {};
  readonly #closing = new AbortController();
  /** Aborts when the session closes. */
  readonly signal: AbortSignal = this.#closing.signal;
  #drivers: readonly Driver[] = [];
  #churn: ChurnWatch | undefined;

  constructor(
    readonly plan: SessionPlan,
    readonly target: Target,
    private readonly host: Remote<HostApi>,
  ) {
    this.readMachine = watchMachine(plan.timeouts, this.signal);
    this.deadlines = deadlinesFor(plan.timeouts, target);
    this.#keyring = new Keyring(plan.members, (node, path) => host.readFile(node, path));
    this.stepClients = new StepClients(this.#clientParts);
    const { deadlines, signal } = this;
    this.operators = new Operators({ connect: () => this.#connectOperators(), deadlines, signal });
    const voters = (): string[] => this.#voters();
    this.membership = new Membership({
      ...{ operators: this.operators, roster: this.#roster, voters, signal },
      excuse: host.excuse,
      onWipe: (node) => this.proxy.roles.forget(node),
      limitMs: deadlines.joinMs,
    });
    this.proxy = new Proxy({
      askClient: (operation) => this.stepClients.operate(operation),
      codec: target.codec,
      nodes: plan.members.map(({ node }) => node),
      links: plan.links,
      clientLinks: plan.clientLinks,
      withPayloads: plan.withPayloads,
      hurriesStart: plan.hurriesStart,
      identityOf: (node, side) => this.#keyring.identityOf(node, side),
      descriptors: faultsOf(target),
      nemeses: nemesesOf(plan, target, host),
      operatorNemeses: [
        ...maintenanceNemeses(this.operators, () => this.proxy.roles.leader, voters),
        ...this.membership.nemeses,
      ],
      roster: this.#roster,
      onDamage: (node) => {
        this.#roster.noteDamage(node);
        return host.noteDamage(node);
      },
      watchFiles: (matches) => host.watchFiles(matches),
      onWarning: (text) => void (this.signal.aborted || host.warn.asEvent(text)),
      onError: (error) => void host.fail.asEvent(`the proxy failed: ${messageOf(error)}`),
    });
    this.sender = new TraceSender({
      proxy: this.proxy,
      send: host.record,
      onRecord: (record) => this.#churn?.add(record),
    });
    this.monitorService = new MonitorService(plan.monitor, {
      onStateChange: (change) => this.proxy.noteStateChange(change),
      onWarning: (text) => void host.warn.asEvent(text),
    });
  }

  async listen(): Promise<void> {
    const { plan, proxy, signal } = this;
    await proxy.listen();
    await this.monitorService.listen();
    for (const member of plan.pollsStatus ? plan.members : []) {
      const connect = (): Promise<Client[]> => this.#connectPastProxy(member);
      void pollStatus({ node: member.node, connect, roles: proxy.roles, timeouts: plan.timeouts, signal });
    }
  }

  /** Our clients, the user's programs, or both in that order. They are closed with the session. */
  openDrivers(work: Work): readonly Driver[] {
    const names = work.workload.split(MIX_SIGN);
    const ours = names.filter((name) => name !== COMMAND_WORKLOAD);
    const { workloads, codec } = this.target;
    // With no workload, the steps' own operations go where the first one's would.
    const last = ours.at(-1);
    const loaded = last === undefined ? undefined : (workloads[last] ?? Object.values(workloads)[0]);
    this.proxy.roles.mainGroup = loaded?.group ?? codec.mainGroup;
    return (this.#drivers = [
      ...(ours.length > 0 ? [this.#clientDriver({ ...work, workload: ours.join(MIX_SIGN) })] : []),
      ...(ours.length < names.length ? [this.#commandDriver()] : []),
    ]);
  }

  watchChurn(): ChurnWatch {
    // The first election is no churn, so its records are sent before the watch begins.
    this.sender.catchUp();
    // A removed member that was never told so may stand for election without end.
    const churnIn: Protocol['churnIn'] = (record) =>
      nodesOf(record).some((node) => this.#roster.isRemoved(node))
        ? undefined
        : this.proxy.protocol.churnIn(record);
    return (this.#churn = new ChurnWatch(churnIn, this.deadlines.calmMs));
  }

  async close(): Promise<SessionSummary> {
    this.#closing.abort();
    this.monitorService.close();
    const summary = {
      steps: this.proxy.injections.outcomes,
      peering: this.proxy.peering,
      expiredCertificate: this.#keyring.expired,
      stateCounts: { ...this.proxy.stateCounts },
      machine: this.readMachine(),
    };
    for (const driver of this.#drivers) await driver.close();
    await this.stepClients.close();
    await this.proxy.close();
    await this.operators.close();
    await this.sender.close();
    return summary;
  }

  #commandDriver(): Driver {
    const { deadlines, signal } = this;
    const { commands } = this.plan;
    assert(commands, 'x-conan has no commands');
    return new CommandDriver({ commands, run: this.host.runProgram, deadlines, signal });
  }

  #clientDriver(work: Work): Driver {
    if (work.workload === NO_WORKLOAD) return new ClientDriver(this.#clientParts);
    const generators = createMix(this.target, work, this.deadlines.requestMs);
    const activity = work.load === 'focused' ? () => activityOf(this.proxy) : undefined;
    return new ClientDriver({ ...this.#clientParts, generators, activity });
  }

  get #clientParts(): ClientDriverParts {
    return {
      deadlines: this.deadlines,
      signal: this.signal,
      workloads: workloadsOf(this.target),
      roster: this.#roster,
      keyspace: this.plan.keyspace,
      written: this.#written,
      connect: () => this.#connect(),
      record: (event) => this.sender.note(event),
    };
  }

  async #connect(): Promise<Map<string, Client>> {
    const settings = this.plan.members.map(
      async (each) => [each.node, await this.#settingsOf(each)] as const,
    );
    return new Map((await Promise.all(settings)).map(([node, each]) => [node, this.target.connect(each)]));
  }

  /** The leader first. */
  #voters(): string[] {
    const { leader } = this.proxy.roles;
    const voters = this.plan.members.map(({ node }) => node).filter((node) => this.#roster.votes(node));
    return voters.sort((a, b) => Number(b === leader) - Number(a === leader));
  }

  async #connectOperators(): Promise<Map<string, Operator>> {
    const { members } = this.plan;
    const { administration } = this.target;
    assert(administration, 'the system has no operator');
    const nodeAt = (address: string): string | undefined => memberAt(address, members)?.node;
    const timeoutMs = this.deadlines.requiredStepMs;
    const operators = members.map(async (member) => {
      const settings = { ...(await this.#settingsOf(member)), node: member.node, nodeAt, timeoutMs };
      return [member.node, administration.connect(settings)] as const;
    });
    return new Map(await Promise.all(operators));
  }

  /** Where clients go through the proxy, these take its own ways in, so that no step takes a poll for a client's request. */
  async #connectPastProxy(member: PlannedMember): Promise<Client[]> {
    const settings = await this.#settingsOf(member);
    const links = this.plan.clientLinks.filter((link) => link.member.address === member.address);
    const ports = links.length > 0 ? links.map(({ proxy }) => proxy.port) : [settings.port];
    return ports.map((port) => this.target.connect({ ...settings, port }));
  }

  async #settingsOf({ node, address, client }: PlannedMember): Promise<ClientSettings> {
    assert(client, `${node} has no client port`);
    const tls = client.tls && (await this.#keyring.read(node, client.tls));
    const login = await this.#keyring.loginOf(node, client);
    const timeoutMs = this.deadlines.requestMs;
    return { ...client, address, tls, login, timeoutMs, scope: this.#clientScope };
  }
}

function nodesOf(record: TraceRecord): string[] {
  return record.kind === 'message' ? [record.from, record.to] : [record.node ?? []].flat();
}
