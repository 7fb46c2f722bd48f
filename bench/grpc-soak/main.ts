/** Busy gRPC peers under `up`. They die of any message that is lost, doubled, reordered or changed. */
import assert from 'node:assert';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { sum } from 'd3-array';
import { stringify } from 'yaml';
import { duration } from '../../model/parsing/schemas.ts';
import { printRow } from '../support/figures.ts';
import { watchMemory } from '../support/memory.ts';
import { agentOf, until, Workbench } from '../support/processes.ts';

const { values: flags } = parseArgs({ options: { duration: { type: 'string', default: '10m' } } });
const durationMs = duration.parse(flags.duration);

const NODES = ['n1', 'n2', 'n3'];

function composeFile(): object {
  const members = NODES.map((name) => {
    const command = ['grpc-peer', `-duration=${durationMs}ms`, ...NODES.filter((peer) => peer !== name)];
    return [name, { image: 'grpc-peer', command }] as const;
  });
  const grpc = { proto: resolve('bench/grpc-soak/soak.proto') };
  return {
    'x-conan': { system: 'command', members: NODES, 'peer-port': 7000, grpc },
    services: Object.fromEntries(members),
  };
}

await Workbench.with(async (bench) => {
  const at = (...names: string[]): string => join(bench.folder, ...names);
  execFileSync('go', ['-C', 'bench/grpc-soak/peer', 'build', '-o', at('bin', 'grpc-peer')], {
    stdio: 'inherit',
  });
  writeFileSync(at('cluster.yml'), stringify(composeFile()));
  const command = [
    'dist/cli/main.js',
    'up',
    '--runtime',
    'local',
    '--compose',
    at('cluster.yml'),
    '--out',
    at('out'),
  ];
  const up = bench.start(process.execPath, command, {
    env: { ...process.env, PATH: `${at('bin')}:${process.env.PATH}` },
  });
  const agent = await until('the agent', () => agentOf(up.pid));
  await watchMemory({ agent, command: up.pid }, durationMs);

  const logs = NODES.map((node) => at('out', 'logs', `${node}.log`));
  const read = (log: string): string => (existsSync(log) ? readFileSync(log, 'utf8') : '');
  const said = await until('the totals', () => (logs.every(read) ? logs.map(read) : undefined));
  // One death brings on others, so all are shown.
  assert(
    said.every((text) => text.includes('done: ')),
    said.join(''),
  );
  const totals = said.map(
    (text) =>
      text
        .replace(/.*done: /s, '')
        .match(/\d+/g)
        ?.map(Number) ?? [],
  );
  up.kill('SIGINT');
  assert.deepEqual(await once(up, 'exit'), [0, null], 'the verdict of `up`');
  const [messages, bytes, cancelled] = [0, 1, 2].map((place) => sum(totals, (each) => each[place]));
  printRow('messages checked', String(messages));
  printRow('MB echoed', (bytes / 1e6).toFixed(0));
  printRow('streams cancelled', String(cancelled));
});
