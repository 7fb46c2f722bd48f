import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { unlessAborted } from '../../model/abort.ts';
import type { Route } from '../../model/bgp.ts';
import { codeOf, EnvironmentError, InputError, messageOf } from '../../model/errors.ts';
import { BirdControl } from '../clone/control.ts';
import { readRouter } from '../files/configuration.ts';
import type { Peering, Router } from '../router.ts';
import { ObservedRoutes } from './observed-routes.ts';
import type { ExplorerRequest } from './messages.ts';
import { readPeerings, type LivePeering } from './birdc/peerings.ts';
import { findRouterInRun } from './discovery/router-in-run.ts';
import { processListeningAt } from './discovery/router-process.ts';
import { readRunningConfiguration } from './discovery/running-configuration.ts';
import { readStatus } from './birdc/status.ts';

const ANSWER_TIMEOUT_MS = 60_000;

/** The router as it is now. */
export interface RunningRouter {
  /** Restricted, so that the router itself refuses any command that would change it. */
  readonly control: BirdControl;
  /** Absent if we may not look into its process. */
  readonly pid?: number;
  readonly version: string;
  readonly router: Router;
  /** The one that is explored. */
  readonly peering: Peering;
  readonly peerings: readonly LivePeering[];
  /** By protocol, the routes that the proxy saw its peer send, if it saw any. */
  readonly sent: ReadonlyMap<string, readonly Route[]>;
}

/** Finds the router and its configuration anew each time, since it may have been restarted or changed. */
export class RouterConnector {
  #observed: ObservedRoutes | undefined;

  constructor(
    private readonly request: ExplorerRequest,
    private readonly warn: (text: string) => void,
  ) {}

  async withRouter<Result>(use: (running: RunningRouter) => Promise<Result>): Promise<Result> {
    const { socket, pid } = await this.#locate();
    const line = await connectTo(socket);
    try {
      const control = new BirdControl(line);
      await restrict(control);
      const { version, configuredAtMs } = await readStatus(control);
      const router = await this.#configuration(pid, configuredAtMs);
      // A wrong name is reported before anything is done to the router.
      const peering = router.peering(this.request.peer);
      const peerings = await readPeerings(control);
      const sent = new Map<string, Route[]>();
      for (const { name, routerId } of peerings) {
        const routes = routerId === undefined ? undefined : await this.#observed?.from(routerId);
        if (routes?.length) sent.set(name, routes);
      }
      return await use({ control, pid, version, router, peering, peerings, sent });
    } finally {
      line.destroy();
    }
  }

  async #locate(): Promise<{ socket: string; pid?: number }> {
    const { router, out, birdSocket = '' } = this.request;
    if (router === undefined) return { socket: birdSocket, pid: processListeningAt(birdSocket) };
    const found = await findRouterInRun(router, out);
    if (this.#observed?.trace !== found.trace) this.#observed = new ObservedRoutes(found.trace, router);
    return found;
  }

  async #configuration(pid: number | undefined, configuredAtMs: number | undefined): Promise<Router> {
    if (this.request.birdConfig !== undefined) return readRouter(this.request.birdConfig);
    if (pid === undefined) {
      throw new InputError(
        "cannot see the router's process, to find its configuration; name that with --bird-config",
      );
    }
    if (configuredAtMs === undefined) {
      this.warn(
        "with the router's `timeformat base` we cannot tell whether its files have changed since it read them",
      );
    }
    return readRunningConfiguration(pid, configuredAtMs);
  }
}

async function restrict(control: BirdControl): Promise<void> {
  const silence = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  await unlessAborted(control.run('restrict'), silence).catch((error: unknown) => {
    throw silence.aborted ? new EnvironmentError('the router does not answer on its control socket') : error;
  });
}

async function connectTo(socket: string): Promise<Socket> {
  const line = connect({ path: socket });
  try {
    await once(line, 'connect');
    return line;
  } catch (error) {
    const Failure = codeOf(error) === 'ENOENT' ? InputError : EnvironmentError;
    throw new Failure(`cannot reach BIRD's control socket: ${messageOf(error)}`);
  }
}
