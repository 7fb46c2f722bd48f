/** The program inside the cluster's network. It serves the command outside over its standard streams. */
import assert from 'node:assert';
import { Console } from 'node:console';
import { named, openCatalogue } from '../targets/catalogue.ts';
import { connect } from './protocol.ts';
import type { AgentApi, HostApi } from './protocol.ts';
import { Session } from './session.ts';
import { steering } from './steering.ts';

let session: Session | undefined;

function current(): Session {
  assert(session, 'no session is open');
  return session;
}

const inside: AgentApi = {
  ...steering(() => current().proxy),
  async open(plan) {
    const { targets, codecs } = await openCatalogue(plan.plugin);
    const target = { ...named('system', plan.system, targets), codec: named('codec', plan.codec, codecs) };
    session = new Session(plan, target, outside);
    await session.proxy.listen();
    await session.monitorService.listen();
  },
  awaitReady: (work) => current().awaitReady(work),
  inject: (sequence) => current().proxy.inject(sequence),
  exercise: (sequence, isTrial) => current().exercise(sequence, isTrial),
  noteStateChange: (change) => session?.proxy.noteStateChange(change),
  close() {
    const closing = current();
    session = undefined;
    return closing.close();
  },
};

const outside = connect<HostApi>(inside, process.stdin, process.stdout);
// Standard output belongs to the protocol, and a plug-in may well call console.log.
globalThis.console = new Console(process.stderr);
process.stdin.on('end', () => process.exit());
