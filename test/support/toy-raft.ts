import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';

const NODES = ['n1', 'n2', 'n3'];

/** The toy has raft-kv's client API and no back-off, so that plug-in serves, with a shorter deadline. */
export function toyRaftFiles(defect = '') {
  const plugin = readFileSync('examples/raft-kv/plugin.mjs', 'utf8')
    .replaceAll('raft-kv', 'toy-raft')
    .replace('logPoints:', 'fixedTimerMs: 1000, logPoints:');
  const services = NODES.map((node) => [
    node,
    { image: 'toy-raft', command: `toy-raft -name ${node} -members ${NODES} ${defect}` },
  ]);
  const cluster = stringify({
    'x-conan': { plugin: './plugin.mjs', 'election-timeout': '400ms' },
    services: Object.fromEntries(services),
  });
  return { 'plugin.mjs': plugin, 'cluster.yml': cluster };
}
