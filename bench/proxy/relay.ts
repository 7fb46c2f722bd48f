/** The least that Node needs to pass bytes on: relay ADDRESS ONWARD-ADDRESS PORT... */
import { connect, createServer } from 'node:net';

const [address, host, ...ports] = process.argv.slice(2);
for (const port of ports.map(Number)) {
  createServer({ noDelay: true }, (dialer) => {
    const listener = connect({ host, port, noDelay: true });
    dialer.pipe(listener).pipe(dialer);
  }).listen(port, address);
}
