/** Prints the `Handshake`s of a container's connections. It runs in that container's network, from its text alone, so it imports nothing of ours. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../../model/cluster.ts';
import type { Handshake } from './inspector.ts';

const MOST_CONNECTIONS = 16;
const MOST_BYTES = 4096;

const { endpoints, durationMs } = JSON.parse(process.argv[1] ?? '') as {
  endpoints: Endpoint[];
  durationMs: number;
};

async function listenFor(
  endpoint: Endpoint,
): Promise<{ endpoint: Endpoint; port: number; received: Buffer[] }> {
  const received: Buffer[] = [];
  const server = createServer((socket) => {
    if (received.length === MOST_CONNECTIONS) return void socket.destroy();
    let handshake = Buffer.alloc(0);
    const index = received.push(handshake) - 1;
    socket.on(
      'data',
      (bytes) => (received[index] = handshake = Buffer.concat([handshake, bytes]).subarray(0, MOST_BYTES)),
    );
    socket.on('error', () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { endpoint, port: (server.address() as AddressInfo).port, received };
}

const listeners = await Promise.all(endpoints.map(listenFor));
const matching = ({ address, port }: Endpoint): string => `ip daddr ${address} tcp dport ${port}`;
// A new connection has another destination by the time that it is filtered, so only the old ones are reset.
execFileSync('nft', [
  `table ip conan-survey {
    chain divert { type nat hook output priority -110;
      ${listeners.map(({ endpoint, port }) => `${matching(endpoint)} dnat to 127.0.0.1:${port}`).join('\n')}
    }
    chain old { type filter hook output priority 0;
      ${endpoints.map((endpoint) => `${matching(endpoint)} reject with tcp reset`).join('\n')}
    }
  }`,
]);
await sleep(durationMs);
execFileSync('nft', ['delete table ip conan-survey']);

const handshakes: Handshake[] = listeners.flatMap(({ endpoint, received }) =>
  received.map((bytes) => ({ ...endpoint, hex: bytes.toString('hex') })),
);
process.stdout.write(`${JSON.stringify(handshakes)}\n`, () => process.exit());
