// Which engine is taken, and when this machine's programs may stand in for the images. The engines are stand-ins.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { delimiter, join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { chooseRuntime } from '../../../runtime/choose-runtime.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { composeConfig } from '../../../runtime/docker/engine/compose-cli.ts';
import { connectToEngine } from '../../../runtime/docker/engine/engine.ts';
import { checkSameVersions, programOf } from '../../../runtime/local/host-program.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';
import { needPrograms } from '../../support/needs.ts';

afterEach(() => void vi.unstubAllEnvs());

/** Puts scripts first on PATH, and returns their folder. */
function install(scripts) {
  const folder = folderWith(scripts);
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755);
  vi.stubEnv('PATH', [folder, process.env.PATH].join(delimiter));
  return folder;
}

function useContext(endpoint) {
  vi.stubEnv('DOCKER_HOST', undefined);
  vi.stubEnv('DOCKER_CONTEXT', undefined);
  vi.stubEnv('DOCKER_CONFIG', folderWith());
  execFileSync('docker', ['context', 'create', 'remote', '--docker', endpoint], { stdio: 'pipe' });
  execFileSync('docker', ['context', 'use', 'remote'], { stdio: 'pipe' });
}

async function listening(server, ...where) {
  await once(server.listen(...where), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address();
}

const answer = (_, response) => response.end('{ "Version": "the named one" }');
const versionOfEngine = async () => (await (await connectToEngine()).version()).Version;

test('a tcp:// context is followed', async (context) => {
  needPrograms(context, 'docker');
  const { port } = await listening(createServer(answer), 0, '127.0.0.1');
  useContext(`host=tcp://127.0.0.1:${port}`);
  expect(await versionOfEngine()).toBe('the named one');
});

test("a context with TLS is followed with the user's certificate", async (context) => {
  needPrograms(context, 'docker', 'openssl');
  const folder = folderWith();
  const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=engine -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', [...request.split(' '), '-out', certFile, '-keyout', keyFile], { stdio: 'pipe' });
  const [cert, key] = [readFileSync(certFile), readFileSync(keyFile)];
  const { port } = await listening(
    createTlsServer({ cert, key, ca: cert, requestCert: true }, answer),
    0,
    '127.0.0.1',
  );
  useContext(`host=tcp://127.0.0.1:${port},ca=${certFile},cert=${certFile},key=${keyFile}`);
  expect(await versionOfEngine()).toBe('the named one');
});

test("an ssh:// context goes through the user's ssh, whose failure is reported", async (context) => {
  needPrograms(context, 'docker');
  // It waits for the request, or docker might report its own broken pipe first.
  install({ ssh: '#!/bin/sh\nread -r request; echo "Permission denied (publickey)" >&2; exit 255' });
  useContext('host=ssh://me@engine.invalid');
  await expect(chooseRuntime()).rejects.toThrow(
    /at ssh:\/\/me@engine.invalid [^]*Permission denied \(publickey\)/,
  );
});

test('a context that does not exist is reported', async () => {
  vi.stubEnv('DOCKER_HOST', undefined);
  vi.stubEnv('DOCKER_CONFIG', folderWith());
  vi.stubEnv('DOCKER_CONTEXT', 'gone');
  await expect(chooseRuntime()).rejects.toThrow('cannot read the current Docker context');
});

test('an engine that is named and is missing or fails is reported, unless local is asked for', async () => {
  const socket = join(folderWith(), 'engine.sock');
  vi.stubEnv('DOCKER_HOST', `unix://${socket}`);
  await expect(chooseRuntime()).rejects.toThrow(`no Docker engine answers at unix://${socket}`);
  await listening(
    createServer((_, response) => response.writeHead(500).end('out of order')),
    socket,
  );
  await expect(chooseRuntime()).rejects.toThrow('out of order');
  expect((await chooseRuntime('local')).name).toBe('local');
});

test("Compose gets a replay's variables, and no command line shows them", async () => {
  const printsItsArguments = '#!/bin/sh\necho "$0 $*"';
  install({ docker: '#!/bin/sh\necho "[$DB_PASSWORD] $*"', env: printsItsArguments });
  const output = await composeConfig(['cluster.yml'], { ...process.env, DB_PASSWORD: 'hunter22' });
  expect(output).toBe('[hunter22] compose --file cluster.yml config --format json\n');
});

const ETCD = { etcd: '#!/bin/sh\necho "etcd Version: 3.4.23"; echo "Go Version: go1.19.8"' };

function clusterOf(service, files = {}) {
  const settings = { system: 'etcd', members: ['a', 'b'] };
  const text = JSON.stringify({ 'x-conan': settings, services: { a: service, b: service } });
  return detectCluster(
    loadDeployment([join(folderWith({ 'cluster.yml': text, ...files }), 'cluster.yml')], {}),
  );
}

test.for(['quay.io/coreos/etcd:v3.4.23', 'localhost:5000/etcd:3.4', undefined])(
  'without an engine, etcd 3.4.23 stands in for the image %s',
  async (image) => {
    install(ETCD);
    const cluster = await clusterOf({ image, command: 'etcd' });
    expect(() => checkSameVersions(cluster)).not.toThrow();
  },
);

test.for([
  ['etcd:v3.5.21', 'is 3.4.23'],
  ['etcd:3.4.2', 'is 3.4.23'],
  ['etcd:3.4.23-patched', '(3.4.23) may be another version'],
  ['etcd:latest', '(3.4.23) may be another version'],
  ['etcd', '(3.4.23) may be another version'],
  ['etcd:3.4.23@sha256:1234', '(3.4.23) may be another version'],
])('without an engine, etcd 3.4.23 does not stand in for %s', async ([image, difference]) => {
  const folder = install(ETCD);
  const cluster = await clusterOf({ image, command: 'sh -c "exec etcd"' });
  expect(() => checkSameVersions(cluster)).toThrow(
    `to run ${image}, and this machine's ${folder}/etcd ${difference}`,
  );
});

test.for([
  ['etcd --name env', 'etcd'],
  ['sh -c "sleep 1; exec etcd --name a"', 'etcd'],
  ['sh -c "mkdir -p /data && etcd --name a | tee /log"', 'etcd'],
  ['env A=1 nice -n 5 etcd', 'etcd'],
  ['/start.sh', 'etcd'],
  ['bash /start.sh', 'etcd'],
  ['sh -c "sleep 1 && my-server --verbose true"', 'my-server'],
  ['sh -c "sleep 1; exec my-server"', 'my-server'],
])('the program behind `%s` is %s', async ([command, program]) => {
  const folder = install({ ...ETCD, 'my-server': '' });
  const files = { 'start.sh': '#!/bin/sh\n# Starts a member.\nmkdir /data\nexec etcd "$@"\n' };
  const cluster = await clusterOf({ command, volumes: ['./start.sh:/start.sh:ro'] }, files);
  expect(programOf(cluster.members[0], cluster)).toBe(join(folder, program));
});
