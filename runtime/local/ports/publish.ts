import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import type { Instance } from '../../../deployment/service.ts';
import type { Endpoint } from '../../../model/cluster.ts';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import { requireProgram } from '../../host/programs.ts';
import type { TestbedOptions } from '../../runtime.ts';
import { addressesOf, type LocalNetwork } from '../addresses.ts';
import type { Sandbox } from '../sandbox.ts';

/**
 * The sandbox has no route to the machine's network, but a socket keeps its network when it changes hands.
 * So we accept out here, and pass each connection to a process inside, which dials the service.
 */
export async function publishPorts(
  instances: readonly Instance[],
  networks: readonly LocalNetwork[],
  sandbox: Sandbox,
  options: TestbedOptions,
): Promise<void> {
  const all = instances.flatMap(({ name, service }) => {
    const [address] = addressesOf(name, networks).values();
    return address === undefined ? [] : service.ports.map((port) => ({ ...port, instance: name, address }));
  });
  if (all.length === 0) return;
  const script = fileURLToPath(new URL('port-forwarder.js', import.meta.url));
  const forwarder = spawn(requireProgram('nsenter'), sandbox.entering([process.execPath, script]), {
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  options.workspace.onRelease(() => forwarder.connected && forwarder.disconnect());

  for (const { instance, address, port, hostAddress, hostPort } of all) {
    const onward: Endpoint = { address, port };
    const server = createServer({ pauseOnConnect: true }, (socket) =>
      forwarder.send(onward, socket, () => undefined),
    );
    options.workspace.onRelease(() => server.close());
    // Docker would listen on every address; a cluster that is being broken on purpose is better kept to this machine.
    const host = hostAddress ?? '127.0.0.1';
    await once(server.listen(hostPort, host), 'listening').catch((error: unknown) => {
      throw new EnvironmentError(`cannot publish port ${port} of ${instance}: ${messageOf(error)}`);
    });
    const published = `${host}:${(server.address() as AddressInfo).port}`;
    options.onPublished({ service: instance, port, address: published });
  }
}
