/** `--fast` on Compose files as people write them. Scripts are really run, with a stand-in that prints what it is given. */
import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { shortenTimeouts } from '../../../deployment/shorten-timeouts.ts';
import { commandLineOf } from '../../../deployment/service.ts';
import { launchOf } from '../../../deployment/launch.ts';
import { configurationOf } from '../../../targets/consul/configuration.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith, ROOT } from '../../support/files.ts';

async function fastMember(service: object, files = {}, top = {}) {
  const folder = folderWith({
    ...files,
    'compose.yml': stringify({ ...top, services: { a: service, b: service } }),
  });
  const { members, target, timeouts } = shortenTimeouts(
    await detectCluster(loadDeployment([join(folder, 'compose.yml')], {})),
  );
  const [member] = members;
  const launch = launchOf(member.service);
  return {
    ...member,
    timeouts,
    launch,
    words: commandLineOf(member.service),
    detected: target.recognise(launch),
  };
}

/** The arguments and variables with which a script runs `program`. */
function runScript(program: string, script: string, environment = {}) {
  const folder = folderWith({ [program]: '#!/bin/sh\nprintf "%s\\n" "$@"; env | grep ^ETCD_ | sort >&2\n' });
  chmodSync(join(folder, program), 0o755);
  const env = { ...environment, PATH: `${folder}${delimiter}${process.env.PATH}` };
  const { stdout, stderr } = spawnSync('sh', ['-c', script], { env, encoding: 'utf8' });
  return { args: stdout.trimEnd().split('\n'), variables: stderr.trimEnd().split('\n') };
}

describe('etcd', () => {
  const PEERS = '--listen-peer-urls http://0.0.0.0:2380';
  const FAST = { heartbeatMs: 25, electionMs: 250 };
  const LOG = { ETCD_SNAPSHOT_COUNT: '200', ETCD_SNAPSHOT_CATCHUP_ENTRIES: '200' };

  test.for([
    [{ command: `etcd ${PEERS} --heartbeat-interval 100 -election-timeout=1000` }],
    [{ entrypoint: `etcd ${PEERS} --heartbeat-interval`, command: '100 --election-timeout 1000' }],
    [
      {
        command: [
          'sh',
          '-c',
          `exec etcd ${PEERS} --heartbeat-interval=$$((50 * 2)) "--election-timeout=1000"`,
        ],
      },
    ],
    [
      {
        command: [
          'sh',
          '-c',
          `etcd ${PEERS} --heartbeat-interval \\\n "$\${BEAT:-100}" --election-timeout '1000'; true`,
        ],
      },
    ],
    [
      {
        command: [
          'sh',
          '-c',
          `FLAGS="--heartbeat-interval 100 --election-timeout 1000"; etcd ${PEERS} $$FLAGS`,
        ],
      },
    ],
    [
      {
        command: ['sh', '-c', `etcd ${PEERS} $$FLAGS`],
        environment: { FLAGS: '--heartbeat-interval=100 --election-timeout=1000' },
      },
    ],
  ])('flags are changed where they are, and not also set as variables: %j', async ([service]) => {
    const { words, service: changed, timeouts } = await fastMember(service);
    const script = words[0] === 'sh' ? words[2] : words.join(' ');
    const { args, variables } = runScript('etcd', script, changed.environment);
    expect(args.slice(2).join(' ')).toMatch(/^--heartbeat-interval[ =]25 --?election-timeout[ =]250$/);
    expect(variables).toEqual(['ETCD_SNAPSHOT_CATCHUP_ENTRIES=200', 'ETCD_SNAPSHOT_COUNT=200']);
    expect(timeouts).toEqual(FAST);
  });

  test('a service with no command keeps none', async () => {
    const environment = { ETCD_LISTEN_PEER_URLS: 'http://0.0.0.0:2380', ETCD_ELECTION_TIMEOUT: '5000' };
    const { service, detected } = await fastMember({ image: 'custom/etcd', environment });
    expect(service.command).toBeUndefined();
    expect(service.environment).toMatchObject(LOG);
    expect(detected?.timeouts).toEqual(FAST);
  });

  test('what is already shorter stays', async () => {
    const flags = '--heartbeat-interval 10 --election-timeout 100 --snapshot-count 5';
    const { words, timeouts } = await fastMember({ command: `etcd ${PEERS} ${flags}` });
    expect(words.join(' ')).toContain(flags);
    expect(timeouts).toEqual({ heartbeatMs: 10, electionMs: 100 });
  });

  test('3.5 is given the older name of a setting, and only that', async () => {
    const { service } = await fastMember({ image: 'quay.io/coreos/etcd:v3.5.21', command: `etcd ${PEERS}` });
    expect(Object.keys(service.environment ?? {}).filter((name) => name.includes('CATCHUP'))).toEqual([
      'ETCD_EXPERIMENTAL_SNAPSHOT_CATCHUP_ENTRIES',
    ]);
  });

  test('a configuration file is replaced', async () => {
    const service = {
      command: 'etcd --config-file etcd.yml',
      working_dir: '/conf',
      volumes: ['./conf:/conf:ro'],
    };
    const text = 'listen-peer-urls: http://0.0.0.0:2380\nelection-timeout: 3000\n';
    const { changedFiles } = await fastMember(service, { 'conf/etcd.yml': text });
    expect(parse(changedFiles?.get('/conf/etcd.yml') ?? '')).toEqual({
      'listen-peer-urls': 'http://0.0.0.0:2380',
      'heartbeat-interval': 25,
      'election-timeout': 250,
      'snapshot-count': 200,
      'snapshot-catchup-entries': 200,
    });
  });

  test('a mounted script is changed, but not misled by its comments', async () => {
    const script =
      '#!/bin/sh\n# --snapshot-count 7\nexport ETCD_HEARTBEAT_INTERVAL=100\netcd --election-timeout 1000\n';
    const environment = { ETCD_LISTEN_PEER_URLS: 'http://0.0.0.0:2380' };
    const written = { entrypoint: '/start', environment, volumes: ['./start:/start:ro'] };
    const { changedFiles, service } = await fastMember(written, { start: script });
    const { args, variables } = runScript('etcd', changedFiles?.get('/start') ?? '', service.environment);
    expect(args).toEqual(['--election-timeout', '250']);
    expect(variables).toEqual(
      expect.arrayContaining(['ETCD_HEARTBEAT_INTERVAL=25', 'ETCD_SNAPSHOT_COUNT=200']),
    );
  });

  test('a configuration file inside the image is refused by name', async () => {
    const top = { 'x-conan': { system: 'etcd', members: ['a', 'b'] } };
    await expect(fastMember({ command: 'etcd --config-file /etc/etcd.yml' }, {}, top)).rejects.toThrow(
      /compose.yml:\d+.*--fast cannot change a: its settings are in \/etc\/etcd.yml/,
    );
  });
});

describe('Consul', () => {
  const SLOW = `-server -hcl 'performance { raft_multiplier = 7 }' -hcl raft_trailing_logs=5`;

  test.for([
    [{ image: 'consul', command: `agent ${SLOW}` }],
    [{ entrypoint: `/bin/consul agent ${SLOW}` }],
    [{ command: ['sh', '-c', `mkdir -p /data && consul agent \\\n ${SLOW} -node=$$(hostname)`] }],
  ])('its settings override the user’s, unless those are shorter: %j', async ([service]) => {
    const { launch, detected, timeouts } = await fastMember(service);
    const expected = {
      raft_trailing_logs: '5',
      session_ttl_min: '1000ms',
    };
    for (const [path, value] of Object.entries(expected)) {
      expect(configurationOf(launch).get(path)).toBe(value);
    }
    expect([timeouts.electionMs, detected?.timeouts.electionMs]).toEqual([1000, 1000]);
  });

  test('in a script they go at the end of the agent’s own command', async () => {
    const { words } = await fastMember({
      command: ['sh', '-c', 'consul agent -server -node "a;b" 2>&1 | cat # done'],
    });
    const { args } = runScript('consul', words[2]);
    expect(args.slice(0, 5)).toEqual([
      'agent',
      '-server',
      '-node',
      'a;b',
      '-hcl=performance { raft_multiplier = 1 }',
    ]);
  });
});

describe('rqlite', () => {
  test.for([
    [{ image: 'rqlite/rqlite' }],
    [{ image: 'rqlite/rqlite', command: 'run' }],
    [{ image: 'rqlite/rqlite', command: '-raft-timeout 5s -join a:4002' }],
    [{ command: 'rqlited -raft-addr :4002 -raft-snap-int 1m -raft-election-timeout=2s /data' }],
    [{ command: ['sh', '-c', 'exec /bin/rqlited -raft-addr :4002 -raft-timeout 5s /data'] }],
  ])('each flag is given once, before the data folder: %j', async ([service]) => {
    const { launch, detected, timeouts } = await fastMember(service);
    const flags = launch.words.join(' ').replace(/\/data.*/, '');
    expect(
      flags
        .match(/-raft-[\w-]+[ =]\w+/g)
        ?.map((flag) => flag.replace(' ', '='))
        .sort(),
    ).toEqual([
      '-raft-election-timeout=250ms',
      '-raft-leader-lease-timeout=250ms',
      '-raft-snap-int=250ms',
      '-raft-snap=200',
      '-raft-timeout=250ms',
    ]);
    expect(detected?.timeouts).toEqual(timeouts);
  });
});

test('DCF gets its least election timeout', async () => {
  const project = loadDeployment([join(ROOT, 'examples/dcf/cluster.yml')], { DCF_ELECTION_TIMEOUT: '3' });
  const { members, timeouts } = shortenTimeouts(await detectCluster(project));
  expect(members[0].service.environment?.DCF_PARAM_ELECTION_TIMEOUT).toBe('1');
  expect(timeouts.electionMs).toBe(1000);
});

test('an unknown system is refused', async () => {
  const top = { 'x-conan': { system: 'command', members: ['a', 'b'], 'peer-port': 7000 } };
  await expect(fastMember({ command: 'node' }, {}, top)).rejects.toThrow(
    '--fast does not know the settings of the system "command"',
  );
});
