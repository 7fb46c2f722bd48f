/** Services that no target knows, tested from the examples as they are. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, readRunFolder } from '../../support/cli.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const example = (path: string) => join(ROOT, 'examples', path);

test.for([
  ['Nomad', 'local', 'nomad', ['nomad/cluster.yml'], 'nomad'],
  ['SeaweedFS', 'local', 'weed', ['seaweedfs/cluster.yml'], 'grpc'],
  ['raft-kv over gRPC', 'docker', 'raft-kv', ['raft-kv/cluster.yml', 'raft-kv/conan.yml'], 'grpc'],
])(
  "%s on %s is decoded, and passes its leader's restart",
  async ([, runtime, program, files, codec], context) => {
    const env = { RAFT_KV_IMAGE: needRuntime(context, runtime, program), RAFT_KV_TRANSPORT: 'grpc' };
    const out = join(folderWith(), 'out');
    const flags = ['--runtime', runtime, '--faults', example('restart-leader.yml'), '--out', out];
    const { status, output } = await cli(
      ['run', ...files.flatMap((file) => ['--compose', example(file)]), ...flags],
      { env },
    );
    expect(status, output).toBe(0);
    expect(output).toContain(`which speak ${codec}`);

    const { trace, messages } = readRunFolder(out);
    const restart = trace.find(({ fault }) => fault === 'restart');
    const leaders = trace.filter(({ point, source }) => point === 'leader' && source === 'wire');
    expect(leaders.findLast(({ ms }) => ms < restart.ms).node).toBe(restart.node);
    expect(leaders.at(-1).ms).toBeGreaterThan(restart.ms);
    expect(messages.map(({ message }) => message)).toEqual(
      expect.arrayContaining(['vote', 'vote-reply', 'append', 'append-reply', 'heartbeat']),
    );
  },
);
