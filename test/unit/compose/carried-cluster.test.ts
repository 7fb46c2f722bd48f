// A finding is saved from a project, and opened again where the project has changed or is gone. Nothing is started.
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import fc from 'fast-check';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkBeforeSurvey } from '../../../campaign/vocabulary.ts';
import { saveFinding } from '../../../campaign/findings/finding-file.ts';
import { withoutSecrets } from '../../../campaign/round/masking.ts';
import { RunFolder } from '../../../campaign/store/run-folder.ts';
import { findingsIn } from '../../../campaign/findings/suite.ts';
import { CODECS } from '../../../codecs/index.ts';
import { Provenance } from '../../../campaign/findings/provenance.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { readYamlFile } from '../../../compose/read-file.ts';
import { InputError } from '../../../model/errors.ts';
import { formatSequenceFile, readReplaySettings } from '../../../sequences/sequence-file.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { describeProject } from '../../../compose/describe/project.ts';
import { localRuntime } from '../../../runtime/local/index.ts';
import { TARGETS } from '../../../targets/index.ts';
import { loadPlugin } from '../../../targets/plugin.ts';
import { folderWith, ROOT } from '../../support/files.ts';

afterEach(() => vi.unstubAllEnvs());

function inShell(variables = {}) {
  vi.unstubAllEnvs();
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
}

const service = (rest = '') => `services:\n  a:\n    image: \${IMAGE:-old}\n${rest.replace(/^/gm, '    ')}\n`;

function saveFrom(carried, composeFiles, out) {
  const reproducer = { spec: { sequence: [], workload: 'kv', seed: 1 }, seen: [] };
  return saveFinding(new RunFolder(out), 'found', { composeFiles, runtime: 'local', carried }, reproducer);
}

/** Saves a finding of the project in `folder`, into its own `conan-runs`. */
async function save(folder, variables = {}, names = ['cluster.yml']) {
  inShell(variables);
  const composeFiles = names.map((name) => join(folder, name));
  const provenance = await Provenance.open(composeFiles, localRuntime);
  inShell();
  const file = saveFrom(provenance, composeFiles, join(folder, 'conan-runs/1'));
  return { file, text: readFileSync(file, 'utf8'), provenance };
}

/** Takes the finding and what lies beside it elsewhere, and destroys the project. */
function moved(file, project) {
  const elsewhere = join(folderWith(), 'bug report');
  cpSync(dirname(file), elsewhere, { recursive: true });
  rmSync(project, { recursive: true });
  return join(elsewhere, 'found.yml');
}

async function open(file, variables = {}, named = undefined) {
  inShell(variables);
  const { cluster, compose = [] } = readReplaySettings(readYamlFile(file));
  const composeFiles = compose.map((path) => resolve(dirname(file), path));
  const saved = { cluster, file, composeFiles, attachments: join(dirname(file), 'cluster-files') };
  const provenance = await Provenance.open(named ?? composeFiles, localRuntime, saved, named);
  onTestFinished(() => provenance.close());
  const said = [];
  provenance.explain({ info: (line) => said.push(line), warn: (line) => said.push(line) });
  const { model } = provenance.project;
  const mounted = (index, ...below) => join(model.services.a.volumes[index].source, ...below);
  return { provenance, model, a: model.services.a, mounted, said: said.join('\n') };
}

describe('variables', () => {
  const KINDS = [
    ['the shell', { 'cluster.yml': service() }, { IMAGE: 'new' }],
    ['.env', { 'cluster.yml': service(), '.env': 'IMAGE=new' }, {}],
    ['the shell over .env', { 'cluster.yml': service(), '.env': 'IMAGE=other' }, { IMAGE: 'new' }],
    ['the shell through .env', { 'cluster.yml': service(), '.env': 'B=${C}\nIMAGE=n${B}' }, { C: 'ew' }],
    ['a pass-through list', { 'cluster.yml': service('environment: [X]') }, { X: '1' }],
    ['a pass-through key', { 'cluster.yml': service('environment: { X: }') }, { X: '1' }],
    ['an env file', { 'cluster.yml': service('env_file: e'), e: 'X\nY=${Z}' }, { X: '1', Z: '2' }],
    ['a profile', { 'cluster.yml': `${service()}  b: { profiles: [p] }` }, { COMPOSE_PROFILES: 'p' }],
    ['the name of the project', { 'cluster.yml': service() }, { COMPOSE_PROJECT_NAME: 'mine' }],
    ['an empty value', { 'cluster.yml': service('user: ${U-7}') }, { U: '' }],
  ];

  test.for(KINDS)(
    'those from %s serve again, in the project and without it',
    async ([, files, variables]) => {
      const folder = folderWith(files);
      const { file, provenance } = await save(folder, variables);
      const { model } = provenance.project;
      const atHome = await open(file);
      expect([atHome.model, atHome.said]).toEqual([model, expect.not.stringContaining('differs')]);
      const away = await open(moved(file, folder));
      expect([away.model, away.said]).toEqual([model, expect.not.stringContaining('differs')]);
    },
  );

  test('those from COMPOSE_ENV_FILES serve again', async () => {
    const folder = folderWith({ 'cluster.yml': service(), 'ci.env': 'IMAGE=new' });
    const { file } = await save(folder, { COMPOSE_ENV_FILES: join(folder, 'ci.env') });
    expect((await open(moved(file, folder))).a.image).toBe('new');
  });

  test('one that is set at the replay wins, and is named', async () => {
    const folder = folderWith({ 'cluster.yml': service() });
    const { file } = await save(folder, { IMAGE: 'v1' });
    const { a, said } = await open(moved(file, folder), { IMAGE: 'v2' });
    expect([a.image, said]).toEqual(['v2', expect.stringContaining('IMAGE is v2, and was v1')]);
  });

  test('those that the project does not read are left out', async () => {
    const folder = folderWith({ 'cluster.yml': `# $NOTE\n${service()}`, '.env': 'IMAGE=new\nOTHER=private' });
    expect((await save(folder, { NOTE: 'private' })).text).not.toContain('private');
  });
});

describe('a finding that is kept in its project', () => {
  test.for([
    [
      'cluster.yml',
      { 'cluster.yml': service() },
      service().replace('old', 'bumped'),
      '+ image: ${IMAGE:-bumped}',
    ],
    ['.env', { 'cluster.yml': service(), '.env': 'IMAGE=v1\n' }, 'IMAGE=bumped\n', '+ IMAGE=bumped'],
  ])('follows %s, and says how it has changed', async ([name, files, text, change]) => {
    const folder = folderWith(files);
    const { file } = await save(folder);
    writeFileSync(join(folder, name), text);
    const { a, said } = await open(file);
    expect(a.image).toBe('bumped');
    expect(said).toContain(`${name} has changed`);
    expect(said).toContain(change);
  });

  test('has the values of a .env that the checkout lacks', async () => {
    const folder = folderWith({ 'cluster.yml': service(), '.env': 'IMAGE=v1\n' });
    const { file } = await save(folder);
    rmSync(join(folder, '.env'));
    expect((await open(file)).a.image).toBe('v1');
  });

  test("does not take another project's file of the same name for its own", async () => {
    const folder = folderWith({ 'cluster.yml': service() });
    const { file, text } = await save(folder);
    writeFileSync(file, text.replace('programs: []', 'programs: [{ name: old, services: [a] }]'));
    writeFileSync(join(folder, 'cluster.yml'), 'services: { web: { image: nginx } }');
    expect((await open(file)).a.image).toBe('old');
  });

  test('runs the file that --compose names, and asks for no secret that this does not read', async () => {
    const folder = folderWith({
      'cluster.yml': service('environment: [DB_PASSWORD]'),
      'next.yml': service(),
    });
    const { file } = await save(folder, { DB_PASSWORD: 'hunter22', IMAGE: 'v1' });
    const { a } = await open(file, {}, [join(folder, 'next.yml')]);
    expect(a).toMatchObject({ image: 'v1', environment: {} });
  });
});

describe('files', () => {
  test('overrides, includes, extends and env files come along', async () => {
    const folder = folderWith();
    cpSync(join(ROOT, 'test/fixtures/forms/several'), folder, { recursive: true });
    const { file, provenance } = await save(folder, { ETCD_IMAGE: 'i' }, ['cluster.yml', 'override.yml']);
    const { project } = (await open(moved(file, folder))).provenance;
    const essence = ({ model, folder }) => JSON.stringify(model).replaceAll(folder, '');
    expect(essence(project)).toBe(essence(provenance.project));
    expect((await detectCluster(describeProject(project))).members).toHaveLength(3);
  });

  test('mounts are found however their paths are written, with their bytes and modes', async () => {
    const [script, binary] = ['\ufeff#!/bin/sh\r\necho é \r\n', Buffer.from([0, 255, 1])];
    const home = folderWith({
      'my app/a b/run.sh': script,
      'up/blob': binary,
      abs: '1',
      pwd: '2',
      tilde: '3',
    });
    const folder = join(home, 'my app');
    const volumes = ['./a b:/0', '../up:/1', `${home}/abs:/2`, '${PWD}/pwd:/3', '~/tilde:/4', './empty:/5'];
    const compose = service(`volumes: ${JSON.stringify(volumes)}`).replaceAll('\n', '\r\n');
    writeFileSync(join(folder, 'cluster.yml'), Buffer.from(`\ufeff${compose}`, 'utf16le'));
    chmodSync(join(folder, 'a b/run.sh'), 0o755);
    mkdirSync(join(folder, 'empty'));
    const { file } = await save(folder, { PWD: home, HOME: home });

    const copy = moved(file, home);
    writeFileSync(copy, `\ufeff${readFileSync(copy, 'utf8').replaceAll('\n', '\r\n')}`);
    const { mounted } = await open(copy, { PWD: '/elsewhere', HOME: '/home/other' });
    expect(readFileSync(mounted(0, 'run.sh'), 'utf8')).toBe(script);
    expect(statSync(mounted(0, 'run.sh')).mode & 0o777).toBe(0o755);
    expect(readFileSync(mounted(1, 'blob'))).toEqual(binary);
    expect([2, 3, 4].map((index) => readFileSync(mounted(index), 'utf8'))).toEqual(['1', '2', '3']);
    expect(readdirSync(mounted(5))).toEqual([]);
  });

  test('an env file and a base that are named by absolute paths come along', async () => {
    const folder = folderWith({ e: 'X=1', 'base.yml': 'services: { b: { user: "7" } }' });
    const rest = `env_file: ${folder}/e\nextends: { file: ${folder}/base.yml, service: b }`;
    writeFileSync(join(folder, 'cluster.yml'), service(rest));
    const { file } = await save(folder);
    expect((await open(moved(file, folder))).a).toMatchObject({ user: '7', environment: { X: '1' } });
  });

  test('any text comes back as it was', () => {
    const unit = fc.constantFrom(...' \t\n\r#:-|>"\'\\aé\u00a0\u0085\u2028\ufeff\x1b', '---', 'services:');
    fc.assert(
      fc.property(fc.string({ unit, maxLength: 60, size: 'max' }), (text) => {
        const cluster = { folder: '/p', compose: ['c'], programs: [], variables: {}, files: { c: { text } } };
        const file = new YamlFile('f', formatSequenceFile([], { cluster }));
        expect(readReplaySettings(file).cluster).toEqual(cluster);
      }),
      { numRuns: 300 },
    );
  });

  test("a mounted project leaves out earlier runs, links that lead out and the machine's own files", async () => {
    const volumes = 'volumes: [".:/app", "/etc/passwd:/etc/passwd:ro"]';
    const folder = folderWith({ 'cluster.yml': service(volumes), '.git/HEAD': '', 'out/trace.jsonl': '' });
    symlinkSync('/etc/passwd', join(folder, 'link'));
    expect(Object.keys((await save(folder)).provenance.cluster.files).sort()).toEqual(['.', 'cluster.yml']);
  });

  test('a large file lies beside the finding, is no finding itself, and is asked for if it is lost', async () => {
    const folder = folderWith({
      'cluster.yml': service('volumes: ["./big.yml:/b"]'),
      'big.yml': '#'.repeat(1e5),
    });
    const file = moved((await save(folder)).file, folder);
    expect(findingsIn(dirname(file))).toEqual([file]);
    const beside = join(dirname(file), 'cluster-files');
    writeFileSync(join(beside, readdirSync(beside)[0]), 'another');
    await expect(open(file)).rejects.toThrow(
      /big.yml, with the SHA-256 \w{64}: put it at .*cluster-files\/\w+-big/,
    );
  });

  test.for([10, 1e5])(
    'a plug-in is carried with a package of %i bytes, whose code is no secret',
    async (size) => {
      const folder = folderWith({
        'cluster.yml': `x-conan: { plugin: ./plugin.mjs }\n${service()}`,
        'plugin.mjs': "import { name } from 'big'; export default () => ({ target: { name } });",
        'node_modules/big/index.js': `exports.name = 'mine'; exports.x = { token: '${'x'.repeat(size)}' };`,
      });
      const { provenance } = await open(moved((await save(folder)).file, folder));
      expect((await loadPlugin(describeProject(provenance.project).plugin)).target.name).toBe('mine');
    },
  );

  test("a secret in one of a plug-in's own files is asked for, and not carried", async () => {
    const folder = folderWith({
      'cluster.yml': `x-conan: { plugin: ./plugin.mjs }\n${service()}`,
      'plugin.mjs':
        "import { password } from './login.mjs'; export default () => ({ target: { name: password } });",
      'login.mjs': "export const password = 'hunter22';",
    });
    const { file, text } = await save(folder);
    expect(text).not.toContain('hunter22');
    await expect(open(moved(file, folder))).rejects.toThrow('the secret PASSWORD');
  });

  test('a folder that is too large is asked for, and mounted from where it is put', async () => {
    const many = Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`data/${index}`, '']));
    const folder = folderWith({ 'cluster.yml': service('volumes: ["./data:/d"]'), ...many });
    const file = moved((await save(folder)).file, folder);
    const place = join(dirname(file), 'cluster-files/data');
    await expect(open(file)).rejects.toThrow(`data, too large to carry: put it at ${place}`);
    mkdirSync(place, { recursive: true });
    expect((await open(file)).mounted(0)).toBe(place);
  });

  test('a finding made from a carried cluster carries it on', async () => {
    const rest = 'volumes: ["./blob:/b"]\nenvironment: [DB_PASSWORD]';
    const folder = folderWith({ 'cluster.yml': service(rest), blob: Buffer.from([0]) });
    const { file, provenance } = await save(folder, { IMAGE: 'v1', DB_PASSWORD: 'hunter22' });
    const first = await open(moved(file, folder), { DB_PASSWORD: 'hunter22' });
    const again = saveFrom(first.provenance, [], folderWith());
    first.provenance.close();
    expect(existsSync(first.mounted(0))).toBe(false);
    expect(readReplaySettings(readYamlFile(again)).cluster).toEqual(provenance.cluster);
    expect(readFileSync((await open(again, { DB_PASSWORD: 'x' })).mounted(0))).toEqual(Buffer.from([0]));
  });

  test('no path in a finding leads out of the scratch folder', async () => {
    const target = folderWith();
    const up = '../'.repeat(30);
    const files = {
      'c.yml': { text: service() },
      [`${up}${target}/a`]: { text: '' },
      [`${target}/b`]: { folder: true },
    };
    const cluster = { folder: `${up}${target}`, compose: ['c.yml'], files };
    const file = join(folderWith({ f: JSON.stringify({ version: 1, steps: [], cluster }) }), 'f');
    expect((await open(file)).a.image).toBe('old');
    expect(readdirSync(target)).toEqual([]);
  });

  test('the sample of the format opens', async () => {
    const file = join(ROOT, 'test/fixtures/formats/v1/finding-with-cluster.yml');
    const { model } = await open(file, { ROOT_PASSWORD: 'a$b' });
    expect(model.services.n1).toMatchObject({
      command: ['etcd-next'],
      environment: { ROOT_PASSWORD: 'a$b' },
    });
  });
});

describe('secrets', () => {
  const KEY = '-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFhunter22\n-----END PRIVATE KEY-----';
  const UUID = '3f1c9a52-7b0e-4d11-9c3a-5e2f8a6b7c90';
  const mounting = (text) => ({ 'cluster.yml': service('volumes: ["./c:/c"]'), c: text });
  const sending = (header) => ({
    'cluster.yml': `${service()}x-conan:\n  http:\n    read: GET /?api_key={key}\n    write: PUT /{key}\n    headers:\n      ${header}\n`,
  });
  const written = (rest, others = {}) => ({ 'cluster.yml': service(rest), ...others });

  test.for([
    ['the shell', written('command: x ${API_TOKEN}'), 'API_TOKEN', 'hunter22', true],
    ['a variable with a plain name', written('environment: { DB_PASSWORD: $P }'), 'P', 'hunter22', true],
    ['.env', written('command: x $DB_PASS', { '.env': "DB_PASS='hunter22 $x'" }), 'DB_PASS', 'hunter22 $x'],
    ['an env file', written('env_file: e', { e: 'PGPASSWORD="hunter22\\""' }), 'PGPASSWORD', 'hunter22"'],
    ['a mapping', written('environment: { DB_SECRET: hunter22$$ }'), 'DB_SECRET', 'hunter22$'],
    ['a list', written('environment: [AWS_ACCESS_KEY=hunter22]'), 'AWS_ACCESS_KEY', 'hunter22'],
    ['a default', written('command: x ${PASSWORD:-hunter22}'), 'PASSWORD', 'hunter22'],
    [
      'a default that is not in force',
      written('command: x ${PASSWORD:-hunter22}'),
      'PASSWORD',
      'other',
      true,
    ],
    ['a URL', written('environment: { DB_URL: "pg://me:hunter22@db" }'), 'DB_URL_PASSWORD', 'hunter22'],
    ['a flag', written('command: [x, --password, hunter22]'), 'PASSWORD', 'hunter22'],
    ['a login', written('command: etcdctl --user root:hunter22 get a'), 'PASSWORD', 'hunter22'],
    [
      'a service that is off',
      { 'cluster.yml': `${service()}  b: { profiles: [p], environment: { TOKEN: hunter22 } }` },
      'TOKEN',
      'hunter22',
    ],
    [
      'a key in the file',
      written(`environment:\n  TLS_KEY: |\n${KEY.replace(/^/gm, '    ')}`),
      'TLS_KEY',
      KEY,
    ],
    [
      'mounted JSON',
      mounting('[{ "username": "root", "password": "hunter22 x" }]'),
      'PASSWORD',
      'hunter22 x',
    ],
    ['mounted HCL', mounting('encrypt = "hunter22=="\r\n'), 'ENCRYPT', 'hunter22=='],
    ['a default in a script', mounting('run ${TOKEN:-hunter22}'), 'TOKEN', 'hunter22'],
    ['a Consul token', mounting(`master = "${UUID}"`), 'MASTER', UUID],
    ['base64', written('environment: { API_KEY: /Ahunter22 }'), 'API_KEY', '/Ahunter22'],
    ['a header', sending('X-Consul-Token: hunter22'), 'X_CONSUL_TOKEN', 'hunter22'],
    ['a header with a scheme', sending('Authorization: Bearer hunter22'), 'AUTHORIZATION', 'hunter22'],
    ['a cookie', sending('Cookie: id=hunter22'), 'COOKIE', 'id=hunter22'],
    ["a header's variable", sending('Authorization: Bearer ${T}'), 'T', 'hunter22', true],
    ['a mounted script', mounting('export DB_PASSWORD=hunter22; run'), 'DB_PASSWORD', 'hunter22'],
  ])('one in %s is not stored, is asked for, and is masked', async ([, files, name, value, isInShell]) => {
    const folder = folderWith(files);
    const { file, text, provenance } = await save(folder, isInShell ? { [name]: value } : {});
    expect(text).not.toContain('hunter22');
    for (const line of value.split('\n').filter((each) => !each.startsWith('-'))) {
      expect(provenance.mask(`got ${line}.`)).toBe('got [secret].');
    }
    const copy = moved(file, folder);
    const refusal = await open(copy).catch((error) => error);
    expect(refusal).toBeInstanceOf(InputError);
    expect(refusal.message.match(/(?<=set the variable ).*/g)).toEqual([name]);

    const { a, mounted, said } = await open(copy, { [name]: value });
    const { command, environment } = provenance.project.model.services.a;
    expect([a.command, a.environment]).toEqual([command, environment]);
    if (files.c) expect(readFileSync(mounted(0), 'utf8')).toBe(files.c);
    expect(said).not.toMatch(/hunter22|differs/);
  });

  test('a mounted file with one that cannot be taken out is withheld whole', async () => {
    const { provenance } = await save(
      folderWith(mounting(Buffer.from('\ufeffpassword: hunter22', 'utf16le'))),
    );
    expect(provenance.cluster.files.c).toEqual({ withheld: 'secret' });
  });

  test.for(['./keys:/k', './keys/root:/k/root'])(
    'a file that a variable names as a password is withheld: %s',
    async (mount) => {
      const rest = `environment: { ROOT_PASSWORD_FILE: /k/root }\nvolumes: ['${mount}']`;
      const { provenance } = await save(folderWith({ ...written(rest), 'keys/root': 'hunter22\n' }));
      expect(provenance.cluster.files['keys/root']).toEqual({ withheld: 'secret' });
      expect(provenance.mask('got hunter22')).toBe('got [secret]');
    },
  );

  test.for([
    ['of digits', written('environment: { ETCDCTL_USER: "root:90210777" }')],
    ['of digits in a flag', written('command: etcdctl --user root:90210777 get a')],
    [
      'that a file gives, and a job spells out',
      {
        ...written('volumes: [./password:/p]\ncommand: etcdctl user add root:90210777'),
        password: '90210777\n',
      },
    ],
  ])('a password %s stays out of the finding', async ([, files]) => {
    const { text } = await save(folderWith(files));
    expect(text).toContain('root:<secret:');
    expect(text).not.toContain('90210777');
  });

  test('one that a member repeats to our clients is masked', async () => {
    const { mask } = (await save(folderWith(written('environment: { DB_PASSWORD: hunter22 }')))).provenance;
    const error = 'wrong: hunter22';
    const observations = { recovery: { replicas: [{ node: 'a', error }] }, peering: { unreadable: [error] } };
    expect(withoutSecrets({ harnessError: error, observations }, mask)).toEqual({
      harnessError: 'wrong: [secret]',
      observations: {
        recovery: { replicas: [{ node: 'a', error: 'wrong: [secret]' }] },
        peering: { unreadable: ['wrong: [secret]'] },
      },
    });
  });

  test('a text that is masked twice is masked once', async () => {
    const { mask } = (await save(folderWith(written('environment: { DB_PASSWORD: secret }')))).provenance;
    expect(mask(mask('wrong: secret'))).toBe('wrong: [secret]');
  });

  test('a short one is taken out only where it is a secret', async () => {
    const rest = 'environment: { DB_PASSWORD: abc, DB_TOKEN: root, NOTE: abc rooted }';
    const { text } = await save(folderWith(written(rest)));
    expect(text).toContain(
      'DB_PASSWORD: <secret:DB_PASSWORD>, DB_TOKEN: <secret:DB_TOKEN>, NOTE: abc rooted',
    );
  });

  test('settings that only sound like one are kept', async () => {
    const rest = `command: etcd --initial-cluster-token etcd-cluster --auth-token simple --peer-key-file /k
environment: { ETCD_INITIAL_CLUSTER_TOKEN: t-1, ALLOW_EMPTY_PASSWORD: 'yes', DB_PASSWORD_FILE: p, TLS_KEY: /c/a.pem }
volumes: ["./c:/c"]`;
    const script = 'token = next(words)\npassword=$1\nlogin --password "$PASS" --token $t\n';
    expect((await save(folderWith(written(rest, { c: script })))).text).not.toContain('<secret');
  });

  test('in the project only those of the shell are asked for', async () => {
    const folder = folderWith(written('environment: { A_TOKEN: hunter22, B_TOKEN: }'));
    const { file } = await save(folder, { B_TOKEN: 'hunter33' });
    await expect(open(file)).rejects.toThrow(
      /hold:\n {2}the secret B_TOKEN: set the variable B_TOKEN\nSupply/,
    );
  });

  test("private keys and Compose's secrets are asked for together, and masked", async () => {
    const compose = `${service('volumes: ["./certs:/certs"]')}secrets: { s: { file: ./s }, e: { environment: E } }`;
    const folder = folderWith({
      'cluster.yml': compose,
      'certs/a.pem': KEY,
      'certs/ca.pem': 'open',
      s: 'hunter33\n',
    });
    const { file, text, provenance } = await save(folder, { E: 'hunter44' });
    expect(text).not.toContain('hunter');
    expect(provenance.mask(`${KEY.split('\n')[1]} hunter33 hunter44`)).toBe('[secret] [secret] [secret]');

    const copy = moved(file, folder);
    const beside = join(dirname(copy), 'cluster-files');
    expect(existsSync(beside)).toBe(false);
    await expect(open(copy)).rejects.toThrow(
      `variable E\n  certs/a.pem, a secret: put it at ${beside}/certs/a.pem\n  s, a secret: put it at ${beside}/s\n`,
    );
    cpSync(folderWith({ 'certs/a.pem': KEY, s: 'new' }), beside, { recursive: true });
    const { mounted, model } = await open(copy, { E: 'e' });
    expect(readdirSync(mounted(0))).toEqual(['a.pem', 'ca.pem']);
    expect(readFileSync(model.secrets.s.file, 'utf8')).toBe('new');
  });
});

describe('before a survey', () => {
  const search = {
    instances: ['n1', 'n2', 'job'].map((name) => ({ name })),
    targets: TARGETS,
    codecs: CODECS,
  };
  const check = (step) => () =>
    checkBeforeSurvey(new YamlFile('f.yml', `version: 1\nsteps: [{ ${step} }]`), { settings: {} }, search);

  test.for([
    ['when: { after: soon }, inject: []', 'soon'],
    ['when: { after: 1s }, inject: [dorp]', 'dorp'],
    ['when: { after: 1s }, inject: [{ restart: { node: n9 } }]', 'n9'],
    ['when: { after: 1s }, inject: [release]', 'nothing to release'],
    ['when: { event: electoin }, inject: []', 'electoin'],
    ['when: { at: before-leader-send, where: { logTrem: 1 } }, inject: []', 'logTrem'],
  ])('a step with %s is refused', ([step, cause]) => {
    expect(check(step)).toThrow(new RegExp(`^f.yml:2: .*${cause}`));
  });

  test.for([
    'when: { at: before-leader-send, message: MsgApp, to: n2 }, inject: [drop]',
    'when: { at: before-follower-send, message: SomeGrpcMethod }, inject: [drop]',
    'when: { event: leader, as: job }, inject: [{ restart: { node: job } }]',
  ])('a step with %s waits for the cluster', (step) => {
    expect(check(step)).not.toThrow();
  });
});

test('a finding carries the .proto files, also those outside the project', async () => {
  const text =
    'syntax = "proto3"; message Vote { uint64 term = 1; } service Peers { rpc Ask(Vote) returns (Vote); }';
  const root = folderWith({
    'api/peers.proto': text,
    'deploy/cluster.yml': `x-conan: { grpc: { proto: ../api/peers.proto } }\n${service()}`,
  });
  const { file } = await save(join(root, 'deploy'));
  const { provenance } = await open(moved(file, root));
  expect(describeProject(provenance.project).grpc.files).toMatchObject([{ text }]);
});
