import assert from 'node:assert';
import { finish, type Nemesis } from '../faults/nemesis.ts';
import type { RunCommand } from '../faults/primitives.ts';
import { packetLossNemesis } from '../runtime/nemeses/packets.ts';
import type { ClusterAccess, Target } from '../targets/target.ts';
import type { Remote } from './link.ts';
import type { HostApi, SessionPlan } from './protocol.ts';
import { LONGEST_SEQUENCE_MS } from './round/deadlines.ts';

/** The nemeses that the proxy does not have itself, the preferred first. */
export function nemesesOf(plan: SessionPlan, target: Target, host: Remote<HostApi>): Nemesis[] {
  const runtime: Nemesis = {
    kinds: plan.runtimeFaults,
    async start(fault) {
      const started = await host.startFault(fault);
      if (!started || !('id' in started)) return started;
      return { stop: () => host.stopFault(started.id), dropsPackets: started.dropsPackets };
    },
  };
  const cluster = accessTo(plan, runtime);
  const supplied = (target.faults ?? []).map((each): Nemesis => ({
    kinds: [each.kind],
    start: (fault) => each.start(fault, cluster),
  }));
  return [...supplied, runtime, packetLossNemesis(plan.links)];
}

function accessTo({ members }: SessionPlan, runtime: Nemesis): ClusterAccess {
  const memberNamed = (name: string): SessionPlan['members'][number] => {
    const member = members.find(({ node }) => node === name);
    assert(member, `there is no member "${name}"`);
    return member;
  };
  return {
    members: members.map(({ node }) => node),
    addressOf(name) {
      const { address, client } = memberNamed(name);
      return { host: address, port: client?.port };
    },
    async exec(name, command) {
      const { node } = memberNamed(name);
      const primitive: RunCommand = { kind: '#run-command', node, command, limitMs: LONGEST_SEQUENCE_MS };
      return (await runtime.start(primitive, undefined).then(finish)).exitCode;
    },
  };
}
