/** Tries each thing that a run needs of this machine, in the way that a run does. */
import { createRequire } from 'node:module';
import type Docker from 'dockerode';
import { volumeCopyName } from '../deployment/isolation.ts';
import type { RuntimeName } from '../model/cluster.ts';
import { EnvironmentError, messageOf } from '../model/errors.ts';
import { checkClocksSettable } from './clock/set-clocks.ts';
import { checkEngineClocks } from './docker/clock.ts';
import { findCompose } from './docker/engine/compose-cli.ts';
import { connectToEngine } from './docker/engine/engine.ts';
import { labelsOf, RunEngine } from './docker/engine/run-engine.ts';
import { sweep } from './docker/engine/sweep.ts';
import { launchFileServer, servedPath } from './docker/setup/file-server.ts';
import { ensureToolsImage } from './docker/setup/image.ts';
import { scratchIn, tryCovering } from './files/trial.ts';
import { ProgramFailed, requireProgram } from './host/programs.ts';
import { Sandbox } from './local/sandbox.ts';
import { checkMachine } from './local/support.ts';
import { findBlade } from './nemeses/chaosblade/blade.ts';
import type { StartOptions } from './runtime.ts';

export interface Check {
  readonly name: string;
  /** Absent for what both runtimes need. */
  readonly neededBy?: RuntimeName | 'nothing';
  /** `skipped` where an earlier check that it builds on has failed. */
  readonly status: 'ok' | 'failed' | 'skipped';
  /** What was found, or what is wrong and how to mend it. */
  readonly detail: string;
}

type Options = Pick<StartOptions, 'workspace' | 'logger' | 'signal'>;
type Probe = readonly [name: string, attempt: () => string | Promise<string>];

const NAT_RULE = `table ip conan {
  chain output { type nat hook output priority -110; ip daddr 192.0.2.1 tcp dport 1 dnat to 192.0.2.2:2; }
}`;

const LAYER_WORKS = 'a FUSE mount works, which power-loss and file triggers need';

const CLOCKS_WORK = 'the vDSO can be changed, as the fault clock needs';

export async function examine(options: Options): Promise<Check[]> {
  const node = await inTurn(undefined, [['Node', checkNode]]);
  const docker = await inTurn('docker', dockerProbes(options));
  const local = await inTurn('local', localProbes(options));
  const ifUsable = (runtime: readonly Check[], probe: Probe): Promise<Check[]> =>
    inTurn('nothing', runtime.every(({ status }) => status === 'ok') ? [probe] : []);
  return [
    ...node,
    ...docker,
    ...local,
    ...(await ifUsable(docker, ['File layer on docker', () => checkFileLayerOnDocker(options)])),
    ...(await ifUsable(local, ['File layer on local', () => checkLocalFileLayer(options)])),
    ...(await ifUsable(docker, ['Clocks on docker', () => checkClocksOnDocker(options)])),
    ...(await ifUsable(local, ['Clocks on local', checkLocalClocks])),
    ...(await inTurn('nothing', [['ChaosBlade', checkBlade]])),
  ];
}

async function inTurn(neededBy: Check['neededBy'], probes: readonly Probe[]): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [name, attempt] of probes) {
    const failed = checks.find(({ status }) => status === 'failed');
    try {
      const detail = failed ? `mend "${failed.name}" first` : await attempt();
      checks.push({ name, neededBy, status: failed ? 'skipped' : 'ok', detail });
    } catch (error) {
      checks.push({ name, neededBy, status: 'failed', detail: messageOf(error) });
    }
  }
  return checks;
}

function checkNode(): string {
  const { engines } = createRequire(import.meta.url)('conan-proxy/package.json') as {
    engines: { node: string };
  };
  const [least, version] = [engines.node.replace('>=', ''), process.versions.node];
  if (version.localeCompare(least, 'en', { numeric: true }) >= 0) return version;
  throw new EnvironmentError(`${version} is too old. To mend this: install Node ${least} or later`);
}

function dockerProbes(options: Options): Probe[] {
  let docker: Docker;
  const engine = async (): Promise<string> => (await (docker = await connectToEngine()).version()).Version;
  const compose = async (): Promise<string> => (await (await findCompose())(['version', '--short'])).trim();
  const nftables = async (): Promise<string> => {
    await ensureToolsImage(docker, options);
    const run = new RunEngine(docker, options.workspace.owner);
    return withNat(run.runTool(['nft', NAT_RULE], { CapAdd: ['NET_ADMIN'] }));
  };
  return [
    ['Docker engine', engine],
    ['Compose', compose],
    ['nftables in containers', nftables],
  ];
}

function localProbes({ workspace }: Options): Probe[] {
  let sandbox: Sandbox;
  const programs = (): string => {
    checkMachine();
    return 'all found';
  };
  const namespaces = async (): Promise<string> => {
    sandbox = await Sandbox.create(workspace);
    const nested = [requireProgram('bwrap'), '--unshare-user', '--ro-bind', '/', '/', 'true'];
    await sandbox.run(nested).catch((error: unknown) => {
      throw error instanceof ProgramFailed ? Sandbox.refusal(error.stderr) : error;
    });
    return 'allowed';
  };
  return [
    ['Programs', programs],
    ['User namespaces', namespaces],
    ['nftables', () => withNat(sandbox.run([requireProgram('nft'), NAT_RULE]))],
  ];
}

async function withNat(loading: Promise<unknown>): Promise<string> {
  await loading.catch((error: unknown) => {
    throw new EnvironmentError(
      `the kernel refused a NAT rule (${messageOf(error)}). To mend this: sudo modprobe -a nf_tables nft_chain_nat nft_nat`,
    );
  });
  return 'a NAT rule loads';
}

async function checkFileLayerOnDocker({ workspace, logger }: Options): Promise<string> {
  const { owner } = workspace;
  const engine = new RunEngine(await connectToEngine(), owner);
  workspace.onRelease(() => sweep(engine, logger));
  const Name = volumeCopyName(owner.id, 'trial');
  await engine.docker.createVolume({ Name, Labels: labelsOf(owner) });
  const { Mountpoint } = await engine.docker.getVolume(Name).inspect();
  await tryCovering(await launchFileServer(engine, [Mountpoint]), scratchIn(servedPath(0)));
  return LAYER_WORKS;
}

async function checkLocalFileLayer({ workspace }: Options): Promise<string> {
  const sandbox = await Sandbox.create(workspace);
  await tryCovering(sandbox.launchFileServer(1), scratchIn(workspace.path()));
  return LAYER_WORKS;
}

async function checkClocksOnDocker({ workspace }: Options): Promise<string> {
  await checkEngineClocks(new RunEngine(await connectToEngine(), workspace.owner));
  return CLOCKS_WORK;
}

function checkLocalClocks(): string {
  checkClocksSettable();
  return CLOCKS_WORK;
}

function checkBlade(): string {
  try {
    const path = findBlade();
    if (process.getuid?.() !== 0) throw new Error('blade needs root to enter a container');
    return path;
  } catch (error) {
    throw new EnvironmentError(
      `${messageOf(error)}, so the built-in faults serve. To use it: unpack a release from github.com/chaosblade-io/chaosblade, put its folder on PATH, and run as root on the engine's host`,
    );
  }
}
