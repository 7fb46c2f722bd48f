/**
 * Runs inside a clone's sandbox. It starts BIRD in a network of its own, and joins the control socket and each
 * peering to a descriptor that it was started with. It ends with its input, and the kernel then ends BIRD.
 */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, Socket, type NetConnectOpts } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_DESCRIPTOR = 3;
const RETRY_MS = 10;
const TURN_MS = 500;

interface PeerConnection {
  readonly host: string;
  readonly port: number;
  readonly localAddress: string;
  readonly isLoopback: boolean;
}

export interface BridgePlan {
  readonly programs: Readonly<Record<'bird' | 'ip' | 'unshare' | 'nsenter', string>>;
  /** A character for each byte. */
  readonly configuration: string;
  /** Commands for `ip`, on our side of the link and on BIRD's. */
  readonly peerSide: readonly string[];
  readonly routerSide: readonly string[];
  readonly peerings: readonly PeerConnection[];
}

/** BIRD speaks first on both kinds of connection, and hangs up on a peer that comes before it is ready. */
async function join(descriptor: number, target: NetConnectOpts): Promise<void> {
  for (;;) {
    const inner = connect({ ...target, noDelay: true });
    inner.on('error', () => undefined);
    await once(inner, 'readable').catch(() => undefined);
    if (inner.readableLength > 0) {
      const outer = new Socket({ fd: descriptor }).on('error', () => inner.destroy());
      inner.on('close', () => outer.end());
      inner.pipe(outer).pipe(inner);
      return;
    }
    inner.destroy();
    await sleep(RETRY_MS);
  }
}

/** BIRD queues only eight connections, and one beyond those waits for seconds. One that never connects must not block the rest. */
async function joinInTurn(targets: readonly (NetConnectOpts & { descriptor: number })[]): Promise<void> {
  for (const target of targets) await Promise.race([join(target.descriptor, target), sleep(TURN_MS)]);
}

async function start({ programs, configuration, peerSide, routerSide, peerings }: BridgePlan): Promise<void> {
  const run = (program: string, args: string[], commands: readonly string[] = []): void => {
    spawnSync(program, args, { input: `${commands.join('\n')}\n`, stdio: ['pipe', 'ignore', 'inherit'] });
  };
  writeFileSync('bird.conf', configuration, 'latin1');
  writeFileSync('router', '');
  run(programs.unshare, ['--net=router', programs.ip, 'link', 'set', 'lo', 'up']);
  // With -force, a kernel without IPv6 still serves the other peerings.
  run(programs.ip, ['-force', '-batch', '-'], peerSide);
  run(programs.nsenter, ['--net=router', programs.ip, '-force', '-batch', '-'], routerSide);
  const bird = ['--net=router', programs.bird, '-f', '-c', 'bird.conf', '-s', 'control'];
  spawn(programs.nsenter, bird, { stdio: ['ignore', 'ignore', 'inherit'] }).on('exit', () => process.exit(1));
  await join(FIRST_DESCRIPTOR, { path: 'control' });

  const numbered = peerings.map((peering, index) => ({
    ...peering,
    descriptor: FIRST_DESCRIPTOR + 1 + index,
  }));
  void joinInTurn(numbered.filter(({ isLoopback }) => !isLoopback));
  // A peer on loopback must dial from within BIRD's own network, so a second bridge runs there.
  const within = numbered.filter(({ isLoopback }) => isLoopback);
  if (within.length === 0) return;
  spawn(programs.nsenter, ['--net=router', process.execPath, import.meta.filename, JSON.stringify(within)], {
    stdio: ['ignore', 'ignore', 'inherit', ...within.map(({ descriptor }) => descriptor)],
  });
}

const [, , targets] = process.argv;
if (targets === undefined) {
  createInterface({ input: process.stdin })
    .once('line', (line) => void start(JSON.parse(line) as BridgePlan))
    .once('close', () => process.exit());
} else {
  const within = JSON.parse(targets) as PeerConnection[];
  await joinInTurn(within.map((target, index) => ({ ...target, descriptor: FIRST_DESCRIPTOR + index })));
}
