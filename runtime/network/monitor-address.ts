/** How members and the monitor service find each other. */
import type { Instance } from '../../deployment/service.ts';
import type { Endpoint, Link } from '../../model/cluster.ts';

/** Below the links' ports. */
const MONITOR_PORT = 19_790;

/** The proxy has an address on each of the members' networks. */
export function monitorEndpoints(links: readonly Link[]): Endpoint[] {
  const addresses = new Set(links.map(({ proxy }) => proxy.address));
  return [...addresses].map((address) => ({ address, port: MONITOR_PORT }));
}

/** Gives a member the variable by which the libraries in `clients/` find the monitor. Any other instance stays as it is. */
export function withMonitorAddress<Some extends Instance>(instance: Some, links: readonly Link[]): Some {
  const [monitor] = monitorEndpoints(links.filter(({ dialer }) => dialer === instance.name));
  if (!monitor) return instance;
  const { service } = instance;
  const environment = { ...service.environment, CONAN_MONITOR: `${monitor.address}:${monitor.port}` };
  return { ...instance, service: { ...service, environment } };
}
