/** Reports state-change points to conan-proxy. */
import { createSocket } from 'node:dgram';
import { isIPv4 } from 'node:net';

/** Node sends only once the caller has yielded, so a busy loop would otherwise fill the memory. */
const MOST_QUEUED = 4096;

const send = open(process.env.CONAN_MONITOR ?? '');

/** Reports that the program has reached the named point. It never blocks or throws, and does nothing outside conan-proxy. */
export function point(name: string): void {
  if (send && typeof name === 'string' && !name.includes('\n')) send(name);
}

/** Takes only a numeric address, as the other clients do. */
function open(address: string): ((name: string) => void) | undefined {
  const [, host = '', digits] = /^(.*):(\d+)$/.exec(address) ?? [];
  const port = Number(digits);
  if (!isIPv4(host) || port < 1 || port > 65_535) return undefined;
  // The program must not notice whether the monitor is there, nor be kept alive by the socket.
  const socket = createSocket('udp4')
    .on('error', () => undefined)
    .unref();
  let queued = 0;
  return (name) => {
    if (queued === MOST_QUEUED) return;
    queued++;
    socket.send(name, port, host, () => queued--);
  };
}
