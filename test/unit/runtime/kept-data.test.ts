/** A member starts on the data that it has, whatever its image or the data's age would make of that. */
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { startingFrom } from '../../../runtime/data/saved-data.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';

function clusterOf(member: object) {
  const folder = folderWith({ 'compose.yml': stringify({ services: { a: member, b: member } }) });
  return detectCluster(loadDeployment([join(folder, 'compose.yml')], {}));
}

const environment = { ETCD_LISTEN_PEER_URLS: 'http://0.0.0.0:2380' };

test.for(['bitnami/etcd:3.5', 'docker.io/bitnamilegacy/etcd'])(
  "the set-up of %s is told of the member's peers only while there is no data to discard",
  async (image) => {
    const { members, target } = await clusterOf({ image, environment });
    const { command } = members[0].service;
    const printing = (name: string) => `#!/bin/sh\necho "${name} $ETCD_INITIAL_CLUSTER"\n`;
    const folder = folderWith({
      'setup.sh': printing('setup'),
      'run.sh': printing('run'),
      'used/member/wal': '',
    });
    for (const script of ['setup.sh', 'run.sh']) chmodSync(join(folder, script), 0o755);
    const startOn = (data: string) =>
      execFileSync(command[0], [...command.slice(1, -1), folder], {
        env: { PATH: process.env.PATH, ETCD_DATA_DIR: join(folder, data), ETCD_INITIAL_CLUSTER: 'a,b' },
        encoding: 'utf8',
      });
    expect(startOn('new')).toBe('setup a,b\nrun a,b\n');
    expect(startOn('used')).toBe('setup \nrun a,b\n');
    expect(target.imageCommand({ image, environment }, command)).toEqual(['etcd']);
  },
);

test.for([
  { image: 'quay.io/coreos/etcd' },
  { image: 'bitnami/etcd', command: ['etcd'] },
  { image: 'bitnami/etcd', entrypoint: ['/start.sh'] },
])('%j runs no such set-up, and stays as written', async (member) => {
  const { members } = await clusterOf({ ...member, environment });
  expect(members[0].service.command).toEqual(member.command);
});

test("Consul's saved data loses the date by which a server would refuse it", async () => {
  const saved = folderWith({
    'a/%2Fconsul%2Fdata/server_metadata.json': '{"last_seen_unix":1}',
    'a/%2Fconsul%2Fdata/node-id': '',
    'b/%2Fconsul/data/server_metadata.json': '{"last_seen_unix":1}',
  });
  startingFrom(await clusterOf({ image: 'hashicorp/consul', command: 'agent -server' }), saved);
  expect(readdirSync(join(saved, 'a/%2Fconsul%2Fdata'))).toEqual(['node-id']);
  expect(readdirSync(join(saved, 'b/%2Fconsul/data'))).toEqual([]);
});
