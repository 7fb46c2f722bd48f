import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Duplex } from 'node:stream';
import { exitOf, requireProgram } from '../../runtime/host/programs.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { requireBird } from '../bird-program.ts';
import type { BridgePlan } from './bridge.ts';

const BRIDGE = 'dist/explore/replay/bridge.js';
const LONGEST_COMPLAINT = 4000;

/** Nothing inside can write a file of the machine's, or send a packet out. Its own files are in memory. */
const ISOLATION = [
  ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc', '--chdir', '/dev/shm'],
  ...['--unshare-user', '--uid', '0', '--gid', '0', '--unshare-net', '--unshare-ipc', '--cap-add', 'ALL'],
  // However we die, the bridge's input ends, and as process 1 it takes the whole namespace with it. `--die-with-parent` would
  // not do: if we die while bubblewrap is starting, it kills only the outer of bubblewrap's two processes.
  ...['--unshare-pid', '--as-pid-1'],
];

type SandboxStreams = [input: Duplex, output: null, errors: Duplex, control: Duplex, ...peerings: Duplex[]];

export interface CloneSandbox {
  readonly control: Duplex;
  /** In the order of the plan's peerings. */
  readonly peerings: readonly Duplex[];
  /** Once the sandbox has ended, an error with what the programs inside had to say. */
  readonly failure: Promise<Error>;
  close(): Promise<void>;
}

/** Tests run this module from its source and benchmarks from a bundle, but the bridge always runs from the build. */
function findBridge(folder = import.meta.dirname): string {
  if (existsSync(join(folder, BRIDGE))) return join(folder, BRIDGE);
  if (folder === dirname(folder)) throw new EnvironmentError(`${BRIDGE} is missing: run npm run build`);
  return findBridge(dirname(folder));
}

export function startSandbox(plan: Omit<BridgePlan, 'programs'>): CloneSandbox {
  const need = (name: string): string => requireProgram(name, ', and a clone needs it');
  const programs = {
    bird: requireBird(),
    ip: need('ip'),
    unshare: need('unshare'),
    nsenter: need('nsenter'),
  };
  const child = spawn(need('bwrap'), [...ISOLATION, '--', process.execPath, findBridge()], {
    stdio: ['pipe', 'ignore', 'pipe', 'pipe', ...plan.peerings.map(() => 'pipe' as const)],
    detached: true,
  });
  const [input, , errors, control, ...peerings] = child.stdio as unknown as SandboxStreams;
  let complaint = '';
  errors.on(
    'data',
    (bytes: Buffer) => (complaint = (complaint + bytes.toString()).slice(-LONGEST_COMPLAINT)),
  );
  input.on('error', () => undefined).write(`${JSON.stringify({ ...plan, programs })}\n`);

  const failure = exitOf(child).then(
    (status) =>
      new EnvironmentError(`the clone could not run: ${complaint.trim() || `exit status ${status}`}`),
  );
  // A failure to spawn is reported by `close`.
  failure.catch(() => undefined);
  return {
    control,
    peerings,
    failure,
    async close() {
      input.end();
      await failure;
    },
  };
}
