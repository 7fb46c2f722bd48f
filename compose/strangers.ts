/** A member that was not recognised has no anchor, and its peers' traffic with it would bypass the proxy. */
import { EnvironmentError } from '../model/errors.ts';
import type { Cluster } from './cluster.ts';
import { howToName } from './recognition.ts';
import type { Testbed } from './runtime.ts';

const TABLE = 'table ip conan-strangers';

/** Returns the check. Before NAT, all that comes through the proxy has one of the proxy's ports. So an answer from a peer port did not. */
export async function watchForStrangers(cluster: Cluster, testbed: Testbed): Promise<() => Promise<void>> {
  const { members, others, target, project } = cluster;
  // Users may name a part of the services on purpose, as one of two data centres.
  const watched = others.length > 0 && !target.hasPartialMesh && !project.settings.members ? members : [];
  const ports = new Set(members.flatMap(({ peers }) => peers.map(({ port }) => port)));
  const rules = [...ports].map(
    (port) => `iifname != "lo" tcp sport ${port} tcp flags & (syn | ack) == syn | ack counter`,
  );
  const script = `${TABLE} {\nchain count {\ntype filter hook prerouting priority -300;\n${rules.join('\n')}\n}\n}`;
  await Promise.all(watched.map(({ name }) => testbed.nft(name, script)));

  return async () => {
    const listings = await Promise.all(watched.map(({ name }) => testbed.nft(name, `list ${TABLE}`)));
    const dialer = watched[listings.findIndex((listing) => /packets [1-9]/.test(listing))];
    if (!dialer) return;
    const named = [...new Set(members.map(({ serviceName }) => serviceName)), 'THAT-SERVICE'];
    throw new EnvironmentError(
      `${dialer.name} has a peer that was not recognised as a member, so that traffic bypasses the proxy. Name them all:${howToName(target.name, named)}`,
    );
  };
}
