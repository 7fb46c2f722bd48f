import { join } from 'node:path';
import { stringify } from 'yaml';
import { folderWith } from './files.ts';

export const NODES = ['n1', 'n2', 'n3'];

/**
 * Writes a Compose file of three etcd members and returns its path. `member` and `flags` add to each member,
 * `rest` to the top level, and `files` go beside it.
 */
export function etcdCompose(image: string, options = {}) {
  const {
    program = 'etcd',
    scheme = 'http',
    flags = () => '',
    member = () => ({}),
    rest = {},
    files = {},
  } = options;
  const peers = NODES.map((node) => `${node}=${scheme}://${node}:2380`).join(',');
  const services = NODES.map((node, index) => {
    const command = `${program} --name ${node} --data-dir /etcd-data --initial-cluster ${peers}
      --listen-peer-urls ${scheme}://0.0.0.0:2380 --initial-advertise-peer-urls ${scheme}://${node}:2380
      --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://${node}:2379
      --heartbeat-interval 50 --election-timeout 500 ${flags(node)}`;
    return [node, { image, command: command.trim().split(/\s+/), ...member(node, index + 1) }];
  });
  const text = stringify({ ...rest, services: { ...Object.fromEntries(services), ...rest.services } });
  return join(folderWith({ 'cluster.yml': text, ...files }), 'cluster.yml');
}
