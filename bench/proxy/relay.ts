/** The least that Node needs to pass bytes on: relay RELAYS, each with where it listens and where it dials. */
import { connect, createServer } from 'node:net';
import type { Relay } from '../support/relays.ts';

for (const { front, back } of JSON.parse(process.argv[2] ?? '') as Relay[]) {
  createServer({ noDelay: true }, (dialer) => {
    const listener = connect({ ...back, noDelay: true });
    dialer.pipe(listener).pipe(dialer);
  }).listen(front);
}
