/** Finds what runs have left, where each test gives its own a temporary folder. */
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readProcessFile } from '../../runtime/host/process-table.ts';

function workspacesIn(scratch: string) {
  const home = join(scratch, `conan-proxy-${process.getuid()}`);
  return existsSync(home) ? readdirSync(home).map((id) => join(home, id)) : [];
}

export function runsIn(scratch: string) {
  const files = workspacesIn(scratch).map((folder) => join(folder, 'owner.json'));
  return files.filter((file) => existsSync(file)).map((file) => JSON.parse(readFileSync(file, 'utf8')));
}

/** Folders, processes, containers, networks and volumes. */
export function leftoversIn(scratch: string, runs: { id: string; runtime: string }[]) {
  const isOurs = (pid) => readProcessFile(pid, 'environ').includes(`TMPDIR=${scratch}\0`);
  const processes = readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && isOurs(pid));
  const onEngine = runs
    .filter(({ runtime }) => runtime === 'docker')
    .flatMap(({ id }) =>
      ['ps --all', 'network ls', 'volume ls'].map((list) =>
        String(
          execFileSync('docker', [...list.split(' '), '--quiet', '--filter', `label=conan-proxy.run=${id}`]),
        ),
      ),
    );
  return [
    ...workspacesIn(scratch),
    ...processes.map((pid) => readProcessFile(pid, 'cmdline')),
    ...onEngine,
  ].filter(Boolean);
}
