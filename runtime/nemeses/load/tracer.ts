/**
 * Runs strace on every other process of its namespace, which on Docker is a node's. Its text is handed to
 * `node --eval`, so it imports only Node's own modules.
 */
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';

const { args, limitMs } = JSON.parse(process.argv[1] ?? '') as { args: string[]; limitMs: number };

const others = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && Number(name) !== process.pid);
const { error } = spawnSync('strace', [...args, '-p', others.join(',')], {
  stdio: 'inherit',
  timeout: limitMs,
  killSignal: 'SIGKILL',
});
if (error) console.error(`strace, in the proxy's image: ${error.message}`);
