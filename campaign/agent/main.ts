/** The program inside the cluster's network. It serves the command outside over its standard streams. */
import assert from 'node:assert';
import { connect } from './protocol.ts';
import type { Inside, Outside } from './protocol.ts';
import { Session } from './session.ts';

let session: Session | undefined;

function current(): Session {
  assert(session, 'no session is open');
  return session;
}

const inside: Inside = {
  async open(plan) {
    session = new Session(plan, outside);
    await session.proxy.listen();
  },
  awaitReady: () => current().awaitReady(),
  inject: (sequence) => current().proxy.inject(sequence),
  exercise: (exercise) => current().exercise(exercise),
  noteStateChange: (change) => session?.proxy.noteStateChange(change),
  close() {
    const closing = current();
    session = undefined;
    return closing.close();
  },
};

const outside = connect<Outside>(inside, process.stdin, process.stdout);
process.stdin.on('end', () => process.exit());
