import { tcpCodec } from '../../codecs/tcp/index.ts';
import { command } from '../../targets/command/index.ts';
import type { Cluster } from '../deployment.ts';
import { serviceNamesOf } from '../service.ts';

/** What a survey found, and the `x-conan` that makes another needless. */
export function describeFound({ deployment, target, members }: Cluster): string {
  const { codec } = target;
  const isUnread = codec === tcpCodec && deployment.settings.codec === undefined;
  const places = members.map(({ name, peers }) => `${name}:${peers.map(({ port }) => port).join('+')}`);
  const found = isUnread
    ? `found ${places.join(', ')}, whose traffic no codec reads, so it passes as plain tcp (under TLS, name the codec and "tls" in x-conan)`
    : `found ${places.join(', ')}, which speak ${codec.name}`;

  // `peer-port` is one port for all members.
  const [port, another] = new Set(members.flatMap(({ peers }) => peers.map((peer) => peer.port)));
  if (another !== undefined) return found;
  const kind = target.name === command.name ? `codec: ${codec.name}` : `system: ${target.name}`;
  const keys = [`members: [${serviceNamesOf(members).join(', ')}]`, `peer-port: ${String(port)}`, kind];
  return `${found}; to skip this start, add x-conan: { ${keys.join(', ')} }`;
}
