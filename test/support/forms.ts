/** Compose files as strangers write them, and the forms that each one shows. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { ROOT } from './files.ts';
import { needRuntime } from './needs.ts';

export const FORMS_FOLDER = join(ROOT, 'test/fixtures/forms');

/** The variables by which the files name their images. */
export function needFormImages(context: TestContext) {
  const ETCD_IMAGE = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const ETCD_ENTRYPOINT_IMAGE = ETCD_IMAGE.replace(':', '-as-entrypoint:');
  execFileSync('docker', ['build', '--quiet', '--tag', ETCD_ENTRYPOINT_IMAGE, '-'], {
    stdio: 'pipe',
    input: `FROM ${ETCD_IMAGE}\nENTRYPOINT ["etcd"]\n`,
  });
  return {
    ETCD_IMAGE,
    ETCD_ENTRYPOINT_IMAGE,
    TOOLS_IMAGE: needRuntime(context, 'docker', 'openssl', 'haproxy', 'etcd', 'etcdctl'),
    CONSUL_IMAGE: needRuntime(context, 'docker', 'consul'),
    RAFT_KV_IMAGE: needRuntime(context, 'docker', 'raft-kv'),
  };
}

export const CASES = [
  {
    files: ['environment/cluster.yml'],
    members: ['first', 'second', 'third'],
    forms: [
      'Settings in `environment` alone, as a list or a map, for the entrypoint of the image',
      'Settings in a shared and an own `env_file`, with and without `./`',
      '`x-` blocks, and anchors merged with `<<`; `version: 2.4`',
      'Service, container, host and member names that all differ',
      '`restart: always`, `on-failure` and `unless-stopped`',
      'Data in a volume, a bind mount or the container; a volume that is not the data folder',
      'Timeouts of 250 and 1250 ms, one as a quoted number',
    ],
  },
  {
    files: ['environment/cluster.yml'],
    command: 'up',
    members: ['first', 'second', 'third'],
    forms: ['Client ports unpublished, fixed or random; published peer and UDP ports'],
  },
  {
    files: ['commands/cluster.yml'],
    members: ['a', 'b', 'c', 'd', 'e'],
    forms: [
      '`command` as a list or a string; `--flag=value`, `--flag value` and single dashes',
      'The program first, in `entrypoint`, or left to the image',
      'A folded `sh -c` with `$${VAR}`',
      'Settings split between `environment` and `command`',
      'A scalar anchor as one word of a command; `version: 3.8`; five members',
      '`.env` for names, ports and the member list, with quotes and comments; `${VAR:-default}`',
      'A `name` in mixed case that is overridden, and `${COMPOSE_PROJECT_NAME}`',
    ],
  },
  {
    files: ['commands/cluster.yml'],
    isFromWindows: true,
    members: ['a', 'b', 'c', 'd', 'e'],
    forms: ['CRLF and a byte-order mark in the file and `.env`, in a folder with spaces and accents'],
  },
  {
    files: ['addresses/cluster.yml'],
    members: ['n1', 'n2', 'n3'],
    forms: [
      'Peers at an `ipv4_address` in the fixed subnet of a named bridge',
      'Listening on one address only, with clients on two ports',
      'One outside client URL that every member advertises',
    ],
  },
  {
    files: ['replicas/cluster.yml'],
    members: ['server-1', 'server-2', 'server-3'],
    logs: { client: 'adding server' },
    says: 'cluster.yml:24: the external network conan-test-outside does not exist',
    forms: [
      '`deploy.replicas`, joined by their generated names',
      'Settings in JSON from `configs`, and in mounted HCL',
      'An address template that names `eth0`; two networks with a shared alias',
      'A Consul client on the image of the servers; encrypted gossip',
      'An `external` network; a warning with its line if it does not exist',
    ],
  },
  {
    files: ['neighbours/cluster.yml'],
    command: 'up',
    members: ['n1', 'n2', 'n3'],
    logs: { benchmark: 'through all three', sidecar: 'OK', 'unrelated-20': 'here\n' },
    forms: [
      'A gateway, a gRPC proxy and a certificate job on the image of the members',
      'A load balancer, a benchmark and twenty unrelated containers',
      '`profiles`, `secrets` and relative paths',
      'Side services with `network_mode: service:NAME` and `none`',
      '`depends_on` as a list, `service_healthy` and `service_completed_successfully`',
      'A healthcheck that calls the host name',
      'Mutual TLS with name checks, from an authority that a job makes at each start',
    ],
  },
  {
    files: ['variables/cluster.yml'],
    env: {
      DOCKER_DEFAULT_PLATFORM: 'linux/s390x',
      PLATFORM: `linux/${process.arch.replace('x64', 'amd64')}`,
    },
    members: ['n1', 'n2', 'n3'],
    logs: { n1: '[secret], a greeting' },
    forms: [
      '`secrets` and `configs` from the variables in `.env`',
      '`DOCKER_DEFAULT_PLATFORM` that is not the platform of the engine',
    ],
  },
  {
    files: ['built/cluster.yml'],
    members: ['n1', 'n2', 'n3'],
    forms: [
      '`build` with no `image`, and an entrypoint script that writes the configuration',
      'Listening only where the host name resolves to',
    ],
  },
  {
    files: ['unknown-program/cluster.yml'],
    command: 'up',
    members: ['n1', 'n2', 'n3'],
    forms: ['An unknown program that speaks a known protocol'],
  },
  {
    files: ['several/cluster.yml', 'several/override.yml'],
    members: ['n1', 'n2', 'n3'],
    forms: [
      '`extends`, within a file and across folders',
      '`include`, with its own `.env`',
      'An override file, with `!reset`',
      'A mounted configuration file',
    ],
  },
];

export const REFUSALS = [
  {
    file: 'refused/host-network.yml',
    status: 2,
    says: /host-network.yml:\d+: the member n1 has "network_mode: host"[^]*x-conan:/,
    form: '`network_mode: host`',
    result: 'Refused, with its line and what to change',
  },
  {
    file: 'refused/no-such-service.yml',
    status: 2,
    says: /no-such-service.yml:3: unknown service "n0"/,
    form: '`depends_on` that names no service',
    result: 'Refused, with its line',
  },
  {
    file: 'refused/failing-job.yml',
    status: 3,
    says: /Compose could not start the cluster.*\n +job: no licence key/,
    form: 'A job that the members wait for fails',
    result: "No verdict, and the job's last lines",
  },
  {
    file: 'refused/no-cluster.yml',
    status: 2,
    says: /no service looks like a member[^]*x-conan:\n +system: /,
    form: 'No cluster at all',
    result: 'Refused, with the `x-conan` lines to add',
  },
  {
    file: 'refused/hidden-member.yml',
    status: 3,
    says: /has a peer that was not recognised[^]*members: \[n1, n2, THAT-SERVICE\]/,
    form: 'One member with another image and hidden settings',
    result: 'No verdict, and the `x-conan` lines to add',
  },
];
