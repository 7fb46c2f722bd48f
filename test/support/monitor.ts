/** The real monitor service on loopback, whose addresses stand in for the members'. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished, vi } from 'vitest';
import { MonitorService } from '../../proxy/observation/monitor-service.ts';
import { ROOT } from './files.ts';

export const PROTO_PATH = join(ROOT, 'clients/monitor.proto');

const HOST = '127.0.0.1';

async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function startMonitor(nodeByAddress: Record<string, string> = { [HOST]: 'n1' }) {
  const port = await freePort();
  const [changes, warnings] = [[], []];
  const plan = {
    proto: readFileSync(PROTO_PATH, 'utf8'),
    endpoints: [{ address: HOST, port }],
    nodeByAddress,
    taken: ['leader', 'exit'],
    declared: [],
  };
  const service = new MonitorService(plan, {
    onStateChange: (change) => changes.push(change),
    onWarning: (text) => warnings.push(text),
  });
  onTestFinished(() => service.close());
  await service.listen();

  const points = () => changes.map(({ point }) => point);
  const arrival = (point: string, times = 1) =>
    vi.waitUntil(() => points().filter((each) => each === point).length >= times, { timeout: 30_000 });
  const send = async (datagram: string | Buffer, from = HOST) => {
    const socket = createSocket('udp4').bind(0, from);
    await promisify(socket.send.bind(socket))(datagram, port, HOST);
    socket.close();
  };
  return { service, port, address: `${HOST}:${port}`, changes, warnings, points, arrival, send };
}
