// Every form of Compose file, on a real engine. The results are the table in the fixtures' README: `npm test -- compose-forms -u` rewrites it.
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { composeConfig } from '../../../runtime/docker/engine/compose-cli.ts';
import { loadProject, loadWithCompose } from '../../../compose/file/load.ts';
import { cli, readRunFolder, startCli } from '../../support/cli.ts';
import { folderWith } from '../../support/files.ts';
import { CASES, FORMS_FOLDER, needFormImages, REFUSALS } from '../../support/forms.ts';

const FAULTS =
  'version: 1\nsteps: [{ when: { at: before-leader-send, message: heartbeat }, inject: [drop] }]';

const results = new Map();

function asSavedOnWindows(file) {
  const folder = join(folderWith(), 'Mes clusters été');
  cpSync(dirname(file), folder, { recursive: true });
  for (const path of [join(folder, 'cluster.yml'), join(folder, '.env')]) {
    writeFileSync(path, `\ufeff${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}`);
  }
  return join(folder, 'cluster.yml');
}

function pathsOf({ files, isFromWindows }) {
  return files
    .map((file) => join(FORMS_FOLDER, file))
    .map((path) => (isFromWindows ? asSavedOnWindows(path) : path));
}

test.for(CASES)('$files.0 works: $forms.0', async (form, context) => {
  const { command = 'run', members, logs = {}, says = '', env } = form;
  const folder = folderWith({ 'faults.yml': FAULTS });
  const [out, faults] = [join(folder, 'out'), join(folder, 'faults.yml')];
  const flags = [...pathsOf(form).flatMap((path) => ['--compose', path]), '--out', out, '--faults', faults];
  const running = startCli([command, '--runtime', 'docker', ...flags], {
    env: { ...needFormImages(context), ...env },
  });
  const expectSigns = () => {
    const read = (name) => readFileSync(join(out, name), 'utf8');
    for (const [service, line] of Object.entries(logs)) expect(read(`logs/${service}.log`)).toContain(line);
    for (const member of members) {
      expect(read('trace.jsonl')).toMatch(RegExp(`"from":"${member}".*"heartbeat`));
    }
  };
  if (command === 'up') {
    await running.printed(/drop/);
    await vi.waitFor(expectSigns, { timeout: 90_000, interval: 500 });
    running.child.kill('SIGINT');
  }

  const { status, output } = await running.ended;
  expect(status, output).toBe(0);
  expectSigns();
  const [, system, found] = /runtime docker: (\w+) on ([^;\n]*)/.exec(output);
  expect([found.split(', ').sort(), output]).toEqual([members, expect.stringContaining(says)]);
  expect(readRunFolder(out).result).toMatchObject({ steps: [{ fired: 1 }], unread: 0 });
  expect(existsSync(join(FORMS_FOLDER, 'environment/second-data'))).toBe(false);
  const how = output.includes('started once') ? ', after a look at the containers' : '';
  results.set(form, `\`${command}\` passes on ${members.length} \`${system}\` members${how}`);
});

test.for(REFUSALS)('$file gets its message', async (refusal, context) => {
  const flags = ['--runtime', 'docker', '--compose', join(FORMS_FOLDER, refusal.file)];
  const { status, output } = await cli(['run', ...flags], {
    env: needFormImages(context),
    cwd: folderWith(),
  });
  expect(output).toMatch(refusal.says);
  expect(status).toBe(refusal.status);
  results.set(refusal, `${refusal.result} (exit ${status})`);
});

test('the table of forms has these results', async (context) => {
  context.skip(results.size < CASES.length + REFUSALS.length, 'needs all the tests before it to pass');
  const link = (file) => `[${file.replace(/\/cluster.yml/, '')}](${file})`;
  const rows = [
    ...CASES.flatMap((each) => each.forms.map((form) => [form, link(each.files[0]), results.get(each)])),
    ...REFUSALS.map((each) => [each.form, link(each.file), results.get(each)]),
  ];
  const page = [
    '# Compose forms',
    '',
    '`test/cluster/runtime/compose-forms.test.ts` makes this table on a real engine. In each run that passes, the file is unchanged, a heartbeat is dropped, and every member is traced.',
    '',
    '| Form | File | Result |',
    '|---|---|---|',
    ...rows.map((row) => `| ${row.join(' | ')} |`),
  ];
  await expect(`${page.join('\n')}\n`).toMatchFileSnapshot(join(FORMS_FOLDER, 'README.md'));
});

/** All that the local runtime acts on, spelt alike. */
function essenceOf({ model }) {
  const each = (record, map) =>
    Object.fromEntries(Object.entries(record ?? {}).map(([key, value]) => [key, map(value ?? {})]));
  return {
    name: model.name,
    subnets: Object.values(model.networks).flatMap(
      (network) => network.ipam?.config?.map(({ subnet }) => subnet) ?? [],
    ),
    services: each(model.services, (service) => ({
      plain: ['image', 'hostname', 'container_name', 'restart', 'network_mode', 'scale'].map(
        (key) => service[key],
      ),
      words: [service.entrypoint ?? [], service.command ?? []],
      environment: service.environment ?? {},
      replicas: service.deploy?.replicas,
      healthcheck: service.healthcheck,
      dependencies: each(service.depends_on, ({ condition }) => condition),
      networks: each(service.networks, ({ aliases, ipv4_address }) => [aliases, ipv4_address]),
      ports: (service.ports ?? []).map(({ host_ip, published, target, protocol }) => [
        host_ip,
        published,
        target,
        protocol,
      ]),
      mounts: (service.volumes ?? []).map(({ type, source, target, read_only }) => [
        type,
        source,
        target,
        read_only,
      ]),
    })),
  };
}

test.for(CASES)('the local runtime reads $files.0 as Compose does', async (form, context) => {
  for (const [name, value] of Object.entries({ ...needFormImages(context), ...form.env })) {
    vi.stubEnv(name, value);
  }
  onTestFinished(() => void vi.unstubAllEnvs());
  const paths = pathsOf(form);
  expect(essenceOf(loadProject(paths))).toEqual(essenceOf(await loadWithCompose(paths, composeConfig)));
});
