/** Prints the `Opening`s of a container's connections. It runs in that container's network, from its text alone, so it imports nothing of ours. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../../model/cluster.ts';
import type { Opening } from './site.ts';

/** A dialer may back off for ten seconds. */
const LONGEST_WAIT_MS = 12_000;
/** An opening may come in several writes, and the first connection may be no more than a probe. */
const LISTEN_ON_MS = 1000;
const MOST_CONNECTIONS = 16;
const MOST_BYTES = 4096;

const { endpoints } = JSON.parse(process.argv[1] ?? '') as { endpoints: Endpoint[] };

async function standIn(endpoint: Endpoint): Promise<{ endpoint: Endpoint; port: number; heard: Buffer[] }> {
  const heard: Buffer[] = [];
  const server = createServer((socket) => {
    if (heard.length === MOST_CONNECTIONS) return void socket.destroy();
    let opening = Buffer.alloc(0);
    const index = heard.push(opening) - 1;
    socket.on(
      'data',
      (bytes) => (heard[index] = opening = Buffer.concat([opening, bytes]).subarray(0, MOST_BYTES)),
    );
    socket.on('error', () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { endpoint, port: (server.address() as AddressInfo).port, heard };
}

const standIns = await Promise.all(endpoints.map(standIn));
const matching = ({ address, port }: Endpoint): string => `ip daddr ${address} tcp dport ${port}`;
// A new connection has another destination by the time that it is filtered, so only the old ones are reset.
execFileSync('nft', [
  `table ip conan-survey {
    chain divert { type nat hook output priority -110;
      ${standIns.map(({ endpoint, port }) => `${matching(endpoint)} dnat to 127.0.0.1:${port}`).join('\n')}
    }
    chain old { type filter hook output priority 0;
      ${endpoints.map((endpoint) => `${matching(endpoint)} reject with tcp reset`).join('\n')}
    }
  }`,
]);
while (standIns.some(({ heard }) => heard.length === 0) && performance.now() < LONGEST_WAIT_MS) {
  await sleep(50);
}
await sleep(LISTEN_ON_MS);
execFileSync('nft', ['delete table ip conan-survey']);

const openings: Opening[] = standIns.flatMap(({ endpoint, heard }) =>
  heard.map((bytes) => ({ ...endpoint, hex: bytes.toString('hex') })),
);
process.stdout.write(`${JSON.stringify(openings)}\n`, () => process.exit());
