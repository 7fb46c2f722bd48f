import { join } from 'node:path';
import { ROOT } from './files.ts';

/** The flags that lay the example's plug-in over its `cluster.yml`. */
export const RAFT_KV_PLUGIN = ['--compose', join(ROOT, 'examples/raft-kv/plugin.yml')];
