/** The program inside the cluster's network. It serves the command outside over its standard streams. */
import assert from 'node:assert';
import { Console } from 'node:console';
import { named } from '../model/parsing/names.ts';
import { openCatalogue } from '../targets/catalogue.ts';
import { configureTarget } from '../targets/configure.ts';
import { batchWhileShared } from './batching.ts';
import { Link, type Join } from './link.ts';
import type { AgentApi, HostApi } from './protocol.ts';
import { isLeaderUntold } from './round/leader.ts';
import { Phases } from './round/phases.ts';
import { Session } from './session.ts';
import { liveControlOf } from './live-control.ts';

function serveSession(join: Join<HostApi>): void {
  let opened: Phases | undefined;
  const phases = (): Phases => {
    assert(opened, 'the session is not open');
    return opened;
  };
  const session = (): Session => phases().session;
  const host = join({
    ...liveControlOf(() => session().proxy),
    async open(plan) {
      const catalogue = await openCatalogue(plan.plugin, plan.grpc);
      const system = named('system', plan.system, catalogue.targets);
      const target = configureTarget(system, plan.targetSettings, catalogue);
      opened = new Phases(new Session(plan, target, host));
      batchWhileShared(session().signal);
      await session().listen();
    },
    awaitReady: (work) => phases().awaitReady(work),
    isLeaderUntold: () => isLeaderUntold(session()),
    disturb: (sequence, isTrial) => phases().disturb(sequence, isTrial),
    heal: () => phases().heal(),
    settle: () => phases().settle(),
    inject: (sequence) => session().proxy.inject(sequence),
    noteStateChange: (change) => session().proxy.noteStateChange(change),
    reachFile: (event) => session().proxy.injections.reachFile(event),
    noteFileActivity: (activity) => session().proxy.noteFileActivity(activity),
    readMachine: () => session().readMachine(),
    close: () => session().close(),
  } satisfies AgentApi);
}

// Standard output belongs to the link, and a plug-in may well call console.log.
globalThis.console = new Console(process.stderr);
await new Link<HostApi>(process.stdin, process.stdout).listen(serveSession);
process.exit();
