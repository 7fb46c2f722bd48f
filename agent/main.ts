/** The program inside the cluster's network. It serves the command outside over its standard streams. */
import assert from 'node:assert';
import { Console } from 'node:console';
import { named } from '../model/parsing/names.ts';
import { openCatalogue } from '../targets/catalogue.ts';
import { Link } from './link.ts';
import type { AgentApi, HostApi } from './protocol.ts';
import { Session } from './session.ts';
import { liveControlOf } from './live-control.ts';

const link = new Link<HostApi>(process.stdin, process.stdout);

function serveSession(): void {
  let opened: Session | undefined;
  const session = (): Session => {
    assert(opened, 'the session is not open');
    return opened;
  };
  const host = link.open({
    ...liveControlOf(() => session().proxy),
    async open(plan) {
      const { targets, codecs } = await openCatalogue(plan.plugin);
      const target = { ...named('system', plan.system, targets), codec: named('codec', plan.codec, codecs) };
      opened = new Session(plan, target, host);
      await opened.proxy.listen();
      await opened.monitorService.listen();
    },
    awaitReady: (work) => session().phases.awaitReady(work),
    disturb: (sequence, isTrial) => session().phases.disturb(sequence, isTrial),
    heal: () => session().phases.heal(),
    settle: () => session().phases.settle(),
    inject: (sequence) => session().proxy.inject(sequence),
    noteStateChange: (change) => session().proxy.noteStateChange(change),
    close: () => session().close(),
  } satisfies AgentApi);
}

// Standard output belongs to the link, and a plug-in may well call console.log.
globalThis.console = new Console(process.stderr);
await link.listen(serveSession);
process.exit();
