import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { EnvironmentError } from '../../model/errors.ts';
import { SERVER_SCRIPT, serverEnvironment } from '../files/layer.ts';
import { execute, exitOf, launch, requireProgram } from '../host/programs.ts';
import type { Workspace } from '../host/workspace.ts';
import type { LocalNetwork } from './addresses.ts';

const HOW_TO_ALLOW_NAMESPACES = `To mend this, one of:
  sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0    (Ubuntu)
  sudo sysctl kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000    (others)`;

/** As under Docker, a service needs no capability to listen below port 1024. Where /proc/sys is read-only, it cannot. */
const OPEN_LOW_PORTS = 'echo 0 > /proc/sys/net/ipv4/ip_unprivileged_port_start || true';
const FORWARD_PACKETS = 'echo 1 > /proc/sys/net/ipv4/ip_forward';

/** One path, as the sandbox sees it and as we reach it. */
export type SharedPath = Readonly<Record<'inside' | 'outside', string>>;

/**
 * A user namespace in which we may build networks without being root. It has a process namespace too, whose
 * first process ends when its input does: however we die, the kernel then kills everything inside.
 * Its own network namespace is the proxy's, and holds the bridges.
 */
export class Sandbox {
  private constructor(
    private readonly pid: number,
    private readonly workspace: Workspace,
    /** Which of the clusters in these namespaces it is for. */
    readonly place = 0,
  ) {}

  static async create(workspace: Workspace): Promise<Sandbox> {
    const namespaces = ['--user', '--map-root-user', '--net', '--mount', '--pid', '--fork', '--mount-proc'];
    // The first process inherits the orphans of each killed service. A shell that waits collects them; `cat` would not.
    const holder = launch('unshare', [...namespaces, '/bin/sh', '-c', '"$0"; exit', requireProgram('cat')]);
    const stderr = text(holder.stderr);
    const exited = exitOf(holder);
    workspace.onRelease(() => {
      holder.stdin.end();
      return exited;
    });
    holder.stdin.write('\n');
    const hasStarted = await Promise.race([
      once(holder.stdout, 'data').then(() => true),
      exited.then(() => false),
    ]);
    if (!hasStarted || holder.pid === undefined) throw Sandbox.refusal(await stderr);
    return new Sandbox(holder.pid, workspace);
  }

  /** The same namespaces, for another cluster. Its networks last as long as they do. */
  at(place: number, workspace: Workspace): Sandbox {
    return new Sandbox(this.pid, workspace, place);
  }

  static refusal(stderr: string): EnvironmentError {
    return new EnvironmentError(
      `cannot make a user namespace (${stderr.trim()}). ${HOW_TO_ALLOW_NAMESPACES}`,
    );
  }

  /** The arguments of `nsenter` that run a command in the named anchor's network, or else in the proxy's. */
  entering(command: readonly string[], anchor?: string): string[] {
    const inside = ['--target', String(this.pid), '--user', '--preserve-credentials', '--mount', '--net'];
    const inAnchor =
      anchor === undefined ? [] : [requireProgram('nsenter'), `--net=${this.#anchorFile(anchor)}`];
    return [...inside, `--pid=/proc/${this.pid}/ns/pid_for_children`, ...inAnchor, ...command];
  }

  launch(command: readonly string[], anchor?: string): ChildProcessWithoutNullStreams {
    return launch('nsenter', this.entering(command, anchor));
  }

  /** Inside, its mounts reach the services and no one else, and go when the sandbox does. */
  launchFileServer(mounts: number): ChildProcessWithoutNullStreams {
    const env = { PATH: process.env.PATH, ...serverEnvironment(mounts) };
    return launch('nsenter', this.entering([process.execPath, SERVER_SCRIPT]), env);
  }

  run(command: readonly string[], anchor?: string, input?: string): Promise<string> {
    return execute('nsenter', this.entering(command, anchor), { input });
  }

  /** Makes a network namespace for each anchor, and joins them by a bridge for each network. There is no route out. */
  async buildNetworks(
    anchors: readonly string[],
    networks: readonly LocalNetwork[],
    routers: readonly string[],
  ): Promise<void> {
    mkdirSync(this.workspace.path('anchors'));
    const bridgeOf = (index: number): string => `br${this.place * networks.length + index}`;
    const onBridges = networks.flatMap(({ proxyAddress, prefixLength }, index) => [
      `link add ${bridgeOf(index)} up type bridge`,
      `address add ${proxyAddress}/${prefixLength} dev ${bridgeOf(index)}`,
    ]);
    await Promise.all(
      anchors.map(async (anchor, number) => {
        writeFileSync(this.#anchorFile(anchor), '');
        const script = routers.includes(anchor) ? `${OPEN_LOW_PORTS}; ${FORWARD_PACKETS}` : OPEN_LOW_PORTS;
        await this.run([
          requireProgram('unshare'),
          `--net=${this.#anchorFile(anchor)}`,
          '/bin/sh',
          '-c',
          script,
        ]);
        const commands: string[] = [];
        let interfaces = 0;
        networks.forEach(({ addressByInstance, prefixLength }, index) => {
          const address = addressByInstance.get(anchor);
          if (address === undefined) return;
          const [inner, outer] = [`eth${interfaces++}`, `c${this.place}v${number}n${index}`];
          // Process 1 of the sandbox is in the proxy's network.
          commands.push(`link add ${inner} type veth peer name ${outer} netns 1`, `link set ${inner} up`);
          commands.push(`address add ${address}/${prefixLength} dev ${inner}`);
          onBridges.push(`link set ${outer} master ${bridgeOf(index)} up`);
        });
        await this.#configure(commands, anchor);
      }),
    );
    await this.#configure(onBridges);
  }

  /** Mounts a tmpfs that goes when the sandbox does, and that only processes inside it see at this path. Returns a place on it. */
  async mountMemory(path: string): Promise<SharedPath> {
    mkdirSync(path);
    await this.run([requireProgram('mount'), '--no-mtab', '-t', 'tmpfs', '-o', 'mode=700', 'tmpfs', path]);
    return { inside: `${path}/data`, outside: `/proc/${this.pid}/root${path}/data` };
  }

  nft(anchor: string, script: string): Promise<string> {
    return this.run([requireProgram('nft'), '-f', '-'], anchor, script);
  }

  async #configure(commands: readonly string[], anchor?: string): Promise<void> {
    const batch = ['link set lo up', ...commands, ''].join('\n');
    await this.run([requireProgram('ip'), '-batch', '-'], anchor, batch);
  }

  #anchorFile(anchor: string): string {
    return this.workspace.path('anchors', anchor);
  }
}
