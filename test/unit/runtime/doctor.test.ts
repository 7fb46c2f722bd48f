// `doctor` on machines that lack one thing each. Nothing here has an engine.
import { spawnSync } from 'node:child_process';
import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../runtime/host/programs.ts';
import { CLI, cli } from '../../support/cli.ts';
import { folderWith } from '../../support/files.ts';
import { needPrograms } from '../../support/needs.ts';

const PROGRAMS = ['unshare', 'nsenter', 'ip', 'nft', 'bwrap', 'cat', 'true'];

function machine(context, { without = '', scripts = {} } = {}) {
  needPrograms(context, ...PROGRAMS);
  const PATH = folderWith(scripts);
  for (const name of PROGRAMS) {
    if (name in scripts) chmodSync(join(PATH, name), 0o755);
    else if (name !== without) symlinkSync(findProgram(name), join(PATH, name));
  }
  return { PATH, DOCKER_HOST: `unix://${PATH}/no-engine.sock` };
}

test('one usable runtime is enough, unless the other is asked for', async (context) => {
  const env = machine(context);
  const { status, stdout } = await cli(['doctor'], { env });
  expect(stdout).toMatch(/^failed +Docker engine .*To mend this: start Docker.*\nskipped Compose/m);
  expect(stdout).toMatch(/^absent +ChaosBlade .*To use it: /m);
  expect(stdout).toMatch(
    process.arch === 'x64' ? /^ok +Clocks on local/m : /Clocks on local .*only on x86-64/,
  );
  expect([status, stdout]).toEqual([0, expect.stringContaining('usable runtimes: local\n')]);
  const asked = await cli(['doctor', '--runtime', 'docker', '--json'], { env });
  expect([asked.status, JSON.parse(asked.stdout)]).toMatchObject([3, { kind: 'doctor', usable: ['local'] }]);
});

test.for([
  [{ without: 'bwrap' }, /failed +Programs.*apt-get install bubblewrap/],
  [
    { scripts: { nft: '#!/bin/sh\necho Not supported >&2; exit 1' } },
    /failed +nftables.*Not supported.*modprobe/,
  ],
])('it says how to mend %j', async ([lack, advice], context) => {
  const { status, stdout } = await cli(['doctor'], { env: machine(context, lack) });
  expect([status, stdout]).toEqual([3, expect.stringMatching(advice)]);
});

test('it says how to allow user namespaces', (context) => {
  const forbidding = ['/bin/sh', '-c', 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"', 'sh'];
  const { status, stdout } = spawnSync(
    'unshare',
    ['--map-root-user', ...forbidding, process.execPath, CLI, 'doctor'],
    {
      env: { ...machine(context), TMPDIR: folderWith() },
      encoding: 'utf8',
    },
  );
  expect([status, stdout]).toEqual([
    3,
    expect.stringMatching(/failed +User namespaces[^]*apparmor_restrict/),
  ]);
});
