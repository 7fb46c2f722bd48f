/** What the local runtime can honour. It refuses the rest by name, because ignoring a key would test another cluster. */
import { existsSync } from 'node:fs';
import { instancesOf, type Cluster, type Deployment } from '../../deployment/deployment.ts';
import { isDestination } from '../../deployment/reach.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { checkConfined } from '../confinement.ts';
import { requireProgram } from '../host/programs.ts';
import { commandOf } from './host-program.ts';
import { isInSystemFolder } from './private-root.ts';

const NEW_SYSTEM_PATH = "a new path inside this machine's read-only program folders";

const OR_TAKE_IT_OUT = 'or take it out in an override file with "!reset null"';

function isNewSystemPath(path = '/'): boolean {
  return isInSystemFolder(path) && !existsSync(path);
}

function cannotHonour(what: string): string {
  return `the local runtime cannot honour ${what}; use --runtime docker`;
}

export function checkSupported(cluster: Omit<Cluster, 'timeouts'>): void {
  const { deployment } = cluster;
  if (deployment.settings.reach?.some(isDestination)) {
    throw deployment.settingError(['reach'], cannotHonour('a server in "reach"'));
  }
  for (const { unmodelled, extraHosts, workingFolder, mounts, error } of deployment.services) {
    const [setting] = unmodelled;
    if (setting) throw setting.error(`${cannotHonour(setting.text)}, ${OR_TAKE_IT_OUT}`);
    if (extraHosts.some(({ host, address }) => !/^[\w.-]+$/.test(host) || !/^[\d.]+$/.test(address))) {
      throw error(cannotHonour('an extra host without an IPv4 address'), 'extraHosts');
    }
    if (isNewSystemPath(workingFolder)) throw error(cannotHonour(NEW_SYSTEM_PATH), 'workingFolder');
    const mount = mounts.find(({ target }) => isNewSystemPath(target));
    if (mount) throw mount.error(cannotHonour(NEW_SYSTEM_PATH));
  }
  checkConfined(deployment);
  for (const instance of instancesOf(cluster)) commandOf(instance, cluster);
}

/** Only for `up`, since rounds publish nothing. */
export function checkPublishable({ services }: Deployment): void {
  for (const { ports, error } of services) {
    const protocol = ports.find((port) => port.protocol !== 'tcp')?.protocol;
    if (protocol) throw error(cannotHonour(`a published ${protocol.toUpperCase()} port`), 'ports');
  }
}

export function checkMachine(): void {
  if (process.platform !== 'linux') {
    throw new EnvironmentError('the local runtime needs Linux. To mend this: start Docker');
  }
  for (const program of ['unshare', 'nsenter', 'ip', 'nft', 'bwrap']) {
    requireProgram(program, ', and the local runtime needs it');
  }
}
