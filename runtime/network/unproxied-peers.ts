/** A peer that was not taken for a member is not intercepted, so the members' traffic with it bypasses the proxy. */
import type { Cluster } from '../../deployment/deployment.ts';
import { howToName } from '../../deployment/detection/recognition.ts';
import { serviceNamesOf, type Member } from '../../deployment/service.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { Testbed } from '../runtime.ts';

const TABLE = 'table ip conan-unproxied';

/** A health check or a script that waits for the port sends fewer on one connection, even with TLS. */
const MOST_PACKETS_OF_A_PROBE = 12;

/** Shorter than the time between two rounds' clusters, in which an address may change hands. */
const GOSSIP_MEMORY = '2s';

/** Counts the members' peer packets that bypass the proxy. Returns a check that throws if there were any. */
export async function watchForUnproxiedPeers(
  cluster: Cluster,
  testbed: Testbed,
): Promise<() => Promise<void>> {
  const { members, others, target } = cluster;
  const watched = others.length > 0 && !target.hasPartialMesh ? members : [];
  await Promise.all(watched.map((member) => testbed.nft(member.name, scriptFor(member, members))));

  return async () => {
    const listings = await Promise.all(watched.map(({ name }) => testbed.nft(name, `list ${TABLE}`)));
    const witness = watched[listings.findIndex((listing) => /counter packets [1-9]/.test(listing))];
    if (!witness) return;
    const named = [...serviceNamesOf(members), 'THAT-SERVICE'];
    throw new EnvironmentError(
      `${witness.name} has a peer that was not recognised as a member, so that traffic bypasses the proxy. Name them all:${howToName(target.name, named)}`,
    );
  };
}

/** All that the proxy relays has its destination translated, and so is not counted. */
function scriptFor(member: Member, members: readonly Member[]): string {
  return `${TABLE} {
    set gossipers { type ipv4_addr; flags dynamic, timeout; timeout ${GOSSIP_MEMORY}; }
    chain count {
      type filter hook prerouting priority -150;
      iifname "lo" accept
      ct status dnat accept
      ${rulesFor(member, members).join('\n')}
    }
  }`;
}

function rulesFor({ peers, client, gossipPort }: Member, members: readonly Member[]): string[] {
  const peerPorts = [...new Set(members.flatMap((each) => each.peers.map(({ port }) => port)))];
  // A refusal is no answer: the member may only have been told of a peer that is gone.
  const answers = peerPorts.map((port) => `ct direction reply tcp sport ${port} tcp flags & rst == 0`);
  if (gossipPort !== undefined) {
    // Agents dial the peer port and other data centres answer on it. Only a peer both answers and gossips, and
    // even one that leads answers, since it is forwarded the writes.
    const gossip = ['udp dport', 'udp sport', 'tcp dport', 'tcp sport'].map(
      (end) => `${end} ${gossipPort} update @gossipers { ip saddr }`,
    );
    return [...gossip, ...answers.map((answer) => `${answer} ip saddr @gossipers counter`)];
  }
  // A leader may never be dialled. But whoever dials in may be a client, unless those have another port.
  const calls = peers
    .filter(({ port }) => 'port' in client && client.port !== port)
    .map(({ port }) => `tcp dport ${port} ct original packets > ${MOST_PACKETS_OF_A_PROBE}`);
  return [...answers, ...calls].map((match) => `${match} counter`);
}
