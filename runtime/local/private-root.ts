/** A service's own root folder, with the machine's programs mounted into it read-only by bubblewrap. */
import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import type { Instance, Mount } from '../../deployment/service.ts';
import type { Place } from '../files/places.ts';
import type { DataFolder } from '../files/server/calls.ts';
import { requireProgram, searchPath } from '../host/programs.ts';
import type { SharedPath } from './sandbox.ts';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];

/** The rest of /etc is left writable, because services mount their configuration there. */
const SYSTEM_SETTINGS = ['/etc/alternatives', '/etc/ld.so.cache', '/etc/passwd', '/etc/group'];

/** Creates the root in `data`, beside the volumes, and returns the command that runs its further arguments inside it. */
export function makePrivateRoot(
  { name, service }: Instance,
  program: string,
  hosts: string,
  data: SharedPath,
): string[] {
  const hostname = service.hostname ?? name;
  const workingFolder = service.workingFolder ?? '/';
  const inRoot = (path: string): string => join(data.outside, 'roots', name, path);
  for (const folder of ['etc', 'tmp', 'root', 'var/lib']) mkdirSync(inRoot(folder), { recursive: true });
  writeFileSync(inRoot('etc/hosts'), hosts);
  writeFileSync(inRoot('etc/hostname'), `${hostname}\n`);
  writeFileSync(inRoot('etc/nsswitch.conf'), 'hosts: files\n');

  const environment = {
    HOME: '/root',
    HOSTNAME: hostname,
    PATH: searchPath().join(delimiter),
    ...service.environment,
  };
  const { uid, gid } = service.user;
  const mounts = service.mounts.toSorted((a, b) => a.target.length - b.target.length);
  return [
    requireProgram('bwrap'),
    ...['--bind', join(data.inside, 'roots', name), '/', '--proc', '/proc', '--dev', '/dev'],
    ...programFolders(program).flatMap((path) => ['--ro-bind-try', path, path]),
    ...mounts.flatMap((mount) => mountArguments(mount, data)),
    ...['--dir', workingFolder, '--chdir', workingFolder],
    ...['--unshare-user', '--uid', `${uid}`, '--gid', `${gid}`],
    ...['--unshare-pid', '--unshare-ipc', '--unshare-uts'],
    // Without capabilities a service cannot make the read-only mounts writable, or change the rules.
    ...['--hostname', hostname, '--cap-drop', 'ALL', '--die-with-parent', '--clearenv'],
    ...Object.entries(environment).flatMap(([key, value]) => ['--setenv', key, value]),
    '--',
  ];
}

/** Where the sandbox has a folder of a member's data. */
export function locate({ node, target, within }: Place, data: SharedPath): DataFolder {
  if (!within) return { node, target, source: join(data.inside, 'roots', node), path: target };
  const source = within.type === 'bind' ? within.source : join(data.inside, 'volumes', within.source);
  return { node, target, source, path: within.path };
}

/** The system's folders and all on PATH, each with the `lib` next to it, where conda and the like keep libraries. */
function programFolders(program: string): string[] {
  const linked =
    isAbsolute(program) && existsSync(program) ? [dirname(program), dirname(realpathSync(program))] : [];
  const extra = [...searchPath(), ...linked]
    .filter((folder) => folder !== '/' && !isInSystemFolder(folder))
    .flatMap((folder) => (basename(folder) === 'bin' ? [folder, join(dirname(folder), 'lib')] : [folder]));
  // Distributions link a JVM's own settings from /usr into /etc.
  const java = readdirSync('/etc').flatMap((name) => (/^java\b/.test(name) ? `/etc/${name}` : []));
  return [...SYSTEM_FOLDERS, ...SYSTEM_SETTINGS, ...java, ...new Set(extra)].filter((path) =>
    existsSync(path),
  );
}

function mountArguments({ type, source, target, isReadOnly }: Mount, data: SharedPath): string[] {
  if (source === undefined) return ['--dir', target];
  const path = type === 'bind' ? source : join(data.inside, 'volumes', source);
  const reached = type === 'bind' ? source : join(data.outside, 'volumes', source);
  if (!existsSync(reached)) mkdirSync(reached, { recursive: true });
  return [isReadOnly ? '--ro-bind' : '--bind', path, target];
}

export function isInSystemFolder(path: string): boolean {
  return SYSTEM_FOLDERS.some((system) => `${path}/`.startsWith(`${system}/`));
}
