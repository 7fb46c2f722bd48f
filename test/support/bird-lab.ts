/** The example's provider as a plain BIRD in namespaces of its own, with its two peers played by us. The benchmark uses it too. */
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { Duplex } from 'node:stream';
import { until } from '../../agent/until.ts';
import { Sandbox } from '../../runtime/local/sandbox.ts';
import { execute, requireProgram } from '../../runtime/host/programs.ts';
import { Workspace } from '../../runtime/host/workspace.ts';
import { BirdControl } from '../../explore/clone/control.ts';
import { readCounters } from '../../explore/clone/counters.ts';
import { Speaker } from '../../explore/clone/speaker.ts';
import { processListeningAt } from '../../explore/live/discovery/router-process.ts';
import { parseAddress, parsePrefix, pathOf, type Route } from '../../model/bgp.ts';

export const PEERS = {
  customer: { as: 17557, routerId: 11, address: '10.79.1.11', router: '10.79.1.12' },
  internet: { as: 64500, routerId: 13, address: '10.79.2.13', router: '10.79.2.12' },
};

type PeerName = keyof typeof PEERS;

export type Lab = Awaited<ReturnType<typeof startLab>>;

export function routeFrom(peer: PeerName, prefix: string, ...further: number[]): Route {
  const { as, address } = PEERS[peer];
  return {
    prefix: parsePrefix(prefix)!,
    attributes: { origin: 'igp', path: pathOf([as, ...further]), nextHop: parseAddress(address) },
  };
}

export async function eventually<Result>(
  what: string,
  attempt: () => Promise<Result | false | undefined> | Result | false | undefined,
) {
  const result = await until(attempt, 120_000, new AbortController().signal);
  if (result === undefined) throw new Error(`gave up waiting until ${what}`);
  return result;
}

export async function startLab(configuration: string) {
  const workspace = new Workspace({ out: '', runtime: 'local' });
  try {
    return await build(workspace, configuration);
  } catch (error) {
    await workspace.release();
    throw error;
  }
}

async function build(workspace: Workspace, configuration: string) {
  const sandbox = await Sandbox.create(workspace);
  const networks = Object.entries(PEERS).map(([name, { address, router }]) => ({
    name,
    prefixLength: 24,
    proxyAddress: address,
    addressByInstance: new Map([['router', router]]),
  }));
  await sandbox.buildNetworks(['router'], networks, []);
  const [file, socket] = [workspace.path('bird.conf'), workspace.path('bird.ctl')];
  writeFileSync(file, configuration.replace('template bgp peering {', '$& passive;'));
  const bird = sandbox.launch([requireProgram('bird'), '-f', '-c', file, '-s', socket], 'router');
  let log = '';
  bird.stderr.on('data', (bytes) => (log += bytes));
  const pid = await eventually('BIRD listens', () => {
    if (bird.exitCode !== null) throw new Error(log);
    return processListeningAt(socket);
  });
  const control = new BirdControl(connect(socket));
  const show = async (what: string) => (await control.run(`show ${what}`)).join('\n');
  const countersOf = async (name: PeerName) => (await readCounters(control, name)).get(name)!;

  async function peerAs(name: PeerName) {
    await eventually(`${name} is awaited`, async () => (await show(`protocols ${name}`)).includes('Passive'));
    const relay = sandbox.launch([
      'bash',
      '-c',
      'exec 3<>/dev/tcp/$0/179; cat <&3 & cat >&3',
      PEERS[name].router,
    ]);
    const stream = Duplex.from({ readable: relay.stdout, writable: relay.stdin });
    const speaker = new Speaker(stream, PEERS[name]);
    await eventually(`${name} is established`, async () => (await countersOf(name)).isEstablished);
    /** Waits until the router has dealt with the routes. */
    const announce = async (routes: Route[]) => {
      const goal = (await countersOf(name)).received + routes.length;
      speaker.announce(routes);
      await eventually('the routes are read', async () => (await countersOf(name)).received >= goal);
    };
    return { stream, speaker, announce };
  }

  return {
    pid,
    file,
    socket,
    control,
    show,
    countersOf,
    customer: await peerAs('customer'),
    internet: await peerAs('internet'),
    log: () => log,
    kernelRoutes: () => execute('nsenter', sandbox.entering([requireProgram('ip'), 'route'], 'router')),
    stop: () => workspace.release(),
  };
}
