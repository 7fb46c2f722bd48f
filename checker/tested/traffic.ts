import type { Peering } from '../../model/records/observations.ts';
import type { Check } from '../oracle.ts';

/** Traffic that bypassed the proxy, or that the codec could not read, was neither faulted nor held to Raft's rules. */
export const checkTrafficWasRead: Check = ({ traffic, peering, hadFaults, crashes, recovery }) => {
  if (!traffic) return [];
  if (!peering) return traffic.messages > 0 ? [] : [{ reason: 'the trace has no message' }];
  const hasPeers = peering.members.length > 1;
  const silent = peering.members.filter((node) => hasPeers && !traffic.senders.includes(node));
  // A fault or a crash can silence a member from the start.
  const isExcused = traffic.messages > 0 && (hadFaults === true || crashes.length > 0);
  // A round waits until every member serves, and `up` for nothing.
  const orShort = recovery ? '' : ', or let it run for longer';
  const silence = silent.length > 0 && !isExcused ? [explainSilence(silent, peering) + orShort] : [];
  return [...silence, ...peering.unreadable].map((reason) => ({ reason }));
};

function explainSilence(silent: readonly string[], { codec, connected }: Peering): string {
  const misread = silent.filter((node) => connected.includes(node));
  if (misread.length > 0) {
    return `the ${codec} codec read no message in the peer connections of ${misread.join(', ')}: if they speak another protocol, set "codec" in x-conan`;
  }
  return explainBypass(silent);
}

export function explainBypass(nodes: readonly string[]): string {
  return `no peer traffic of ${nodes.join(', ')} reached the proxy: if it is in this cluster, set "peer-port" in x-conan`;
}
