import { once } from 'node:events';
import { connect } from 'node:net';
import type { Socket } from 'node:net';
import { spawnSync } from 'node:child_process';
import { requireProgram } from '../../compose/programs.ts';
import { formatPrefix } from '../../model/bgp.ts';
import type { Route } from '../../model/bgp.ts';
import { codeOf, EnvironmentError, InputError, messageOf } from '../../model/errors.ts';
import { Control } from '../clone/control.ts';
import { exploreRouter } from '../exploration.ts';
import type { Exploration } from '../exploration.ts';
import { readRouter } from '../files/configuration.ts';
import { readTable } from '../files/table.ts';
import { ReplayCheckpoint } from '../replay/index.ts';
import type { ExplorationResult } from '../result.ts';
import type { Router } from '../router.ts';
import { RoutingTable } from '../table.ts';
import type { TableRoute } from '../table.ts';
import { ForkCheckpoint } from './fork/index.ts';
import type { KeeperLine } from './fork/keeper-line.ts';
import { ObservedRoutes } from './observed-routes.ts';
import type { CheckpointEvent, ExplorerMessage, LiveOrder } from './order.ts';
import { readPeerings } from './peerings.ts';
import type { LivePeering } from './peerings.ts';
import { findRouterInRun } from './router-in-run.ts';
import { processListeningAt } from './router-process.ts';
import { readRunningConfiguration } from './running-configuration.ts';
import { readStatus } from './status.ts';
import { dumpRoutes, showRoas, showRoutes, tablesOf } from './tables.ts';

/** The router as it is now. */
interface Visit {
  /** Restricted, so that the router itself refuses any command that would change it. */
  readonly control: Control;
  readonly pid?: number;
  readonly version: string;
  readonly router: Router;
  readonly peerings: readonly LivePeering[];
}

type State = Required<Pick<Exploration, 'checkpoint' | 'table' | 'observed' | 'roas'>>;

/** Each run finds the router, its configuration and its routes anew, since any of them may have changed. */
export class LiveExploration {
  readonly #givenTable: RoutingTable | undefined;
  readonly #warned = new Set<string>();
  #observed: ObservedRoutes | undefined;

  /** With a keeper the checkpoint is a fork, and otherwise a replay. */
  constructor(
    private readonly order: LiveOrder,
    private readonly keeper: KeeperLine | undefined,
    private readonly tell: (message: ExplorerMessage) => void,
  ) {
    this.#givenTable = order.table === undefined ? undefined : readTable(order.table);
  }

  async run(): Promise<ExplorationResult> {
    const { socket, pid } = await this.#locate();
    const line = await openLine(socket);
    try {
      const visit = await this.#visit(new Control(line), pid);
      return await (this.keeper ? this.#exploreFork(visit, this.keeper) : this.#exploreReplay(visit));
    } finally {
      line.destroy();
    }
  }

  async #locate(): Promise<{ socket: string; pid?: number }> {
    const { router, out, birdSocket = '' } = this.order;
    if (router === undefined) return { socket: birdSocket, pid: processListeningAt(birdSocket) };
    const found = await findRouterInRun(router, out);
    if (this.#observed?.trace !== found.trace) this.#observed = new ObservedRoutes(found.trace, router);
    return found;
  }

  async #visit(control: Control, pid: number | undefined): Promise<Visit> {
    const { peer, birdConfig } = this.order;
    await control.run('restrict');
    const { version, configuredAtMs } = await readStatus(control);
    let router: Router;
    if (birdConfig !== undefined) {
      router = await readRouter(birdConfig);
    } else if (pid === undefined) {
      throw new InputError(
        "cannot see the router's process, to find its configuration; name that with --bird-config",
      );
    } else {
      if (configuredAtMs === undefined) {
        this.#warnOnce(
          "the router's `timeformat base` does not tell whether its files have changed since it read them",
        );
      }
      router = readRunningConfiguration(pid, configuredAtMs);
    }
    // A wrong name is reported before anything is done to the router.
    router.peering(peer);
    return { control, pid, version, router, peerings: await readPeerings(control) };
  }

  async #exploreFork(visit: Visit, keeper: KeeperLine): Promise<ExplorationResult> {
    const { pid, version, router, peerings } = visit;
    const { peer, priority } = this.order;
    const refuse = (cause: string): EnvironmentError =>
      new EnvironmentError(`${cause}; use --checkpoint replay`);
    if (pid === undefined) throw refuse("cannot see the router's process, which takes root on most machines");
    if (!version.startsWith('2.')) throw refuse(`only BIRD 2 can be forked, and this is BIRD ${version}`);
    if (!peerings.some(({ name, isEstablished }) => name === peer && isEstablished)) {
      throw refuse(`the peering ${peer} is not established, so a fork would not have it either`);
    }
    const neighbours = peerings.flatMap(({ remote }) => remote ?? []);
    const checkpoint = await ForkCheckpoint.take(keeper, { pid, neighbours, isIdle: priority !== 'normal' });
    try {
      const tables = tablesOf(router, peer);
      const clone = await checkpoint.clone(peer);
      const state = {
        checkpoint,
        observed: (await this.#sentBy(peer, peerings)) ?? (await showRoutes(clone.control, tables, peer)),
        roas: await showRoas(clone.control, router),
        table: this.#givenTable ?? new RoutingTable(await dumpRoutes(clone, tables)),
      };
      await clone.close();
      const { readyMs, pausedMs } = checkpoint.frozen;
      return await this.#explore(router, state, { readyMs, pausedMs });
    } finally {
      await checkpoint.release();
    }
  }

  async #exploreReplay({ control, version, router, peerings }: Visit): Promise<ExplorationResult> {
    const { peer } = this.order;
    const ours = spawnSync(requireProgram('bird', ', and a clone needs it'), ['--version'], {
      encoding: 'utf8',
    });
    if (!ours.stderr.trim().endsWith(version)) {
      this.#warnOnce(
        `the router is BIRD ${version}, but its clone is the bird on PATH: ${ours.stderr.trim()}`,
      );
    }
    const began = performance.now();
    const shown = await showRoutes(control, tablesOf(router, peer), this.#givenTable && peer);
    const asSent = new Map<string, Route>();
    for (const { name } of peerings) {
      for (const route of (await this.#sentBy(name, peerings)) ?? [])
        asSent.set(`${name} ${formatPrefix(route.prefix)}`, route);
    }
    // The router says which routes it holds. Those that the proxy saw can enter the clone as they entered the router.
    const held = shown.map(({ protocol, prefix, attributes }): TableRoute => {
      const sent = asSent.size > 0 ? asSent.get(`${protocol} ${formatPrefix(prefix)}`) : undefined;
      return {
        prefix,
        attributes: sent?.attributes ?? attributes,
        from: sent || protocol === peer ? protocol : undefined,
      };
    });
    const table = this.#givenTable ?? new RoutingTable(held);
    const roas = await showRoas(control, router);
    const observed =
      (await this.#sentBy(peer, peerings)) ?? shown.filter(({ protocol }) => protocol === peer);
    const checkpoint = new ReplayCheckpoint({ router, table, roas });
    return this.#explore(
      router,
      { checkpoint, table, observed, roas },
      { readyMs: performance.now() - began },
    );
  }

  #explore(
    router: Router,
    state: State,
    times: Pick<CheckpointEvent, 'readyMs' | 'pausedMs'>,
  ): Promise<ExplorationResult> {
    const { checkpoint, table, observed } = state;
    this.tell({
      kind: 'checkpoint',
      checkpoint: checkpoint.kind,
      prefixes: table.size,
      observed: observed.length,
      ...times,
    });
    return exploreRouter({ router, peer: this.order.peer, ...this.order.rules, ...state });
  }

  /** The routes that the proxy saw a protocol's peer send. Nothing, where it saw none or there is no proxy. */
  async #sentBy(protocol: string, peerings: readonly LivePeering[]): Promise<Route[] | undefined> {
    const routerId = peerings.find(({ name }) => name === protocol)?.routerId;
    const routes = await this.#observed?.from(routerId);
    return routes?.length ? routes : undefined;
  }

  #warnOnce(text: string): void {
    if (!this.#warned.has(text)) this.tell({ kind: 'warning', text });
    this.#warned.add(text);
  }
}

async function openLine(socket: string): Promise<Socket> {
  const line = connect({ path: socket });
  try {
    await once(line, 'connect');
    return line;
  } catch (error) {
    const Failure = codeOf(error) === 'ENOENT' ? InputError : EnvironmentError;
    throw new Failure(`cannot reach BIRD's control socket: ${messageOf(error)}`);
  }
}
