/** What `down` does about the processes of a dead run. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { removeLeftovers } from '../../../runtime/host/leftovers.ts';
import { startOf, withDescendants } from '../../../runtime/host/process-table.ts';
import { launch } from '../../../runtime/host/programs.ts';
import { folderWith } from '../../support/files.ts';
import { needPrograms } from '../../support/needs.ts';

const remove = (folder: string) => removeLeftovers({ folder, runtime: 'local' }, pino({ enabled: false }));

test("a program that the run started is ended, and one of the user's on the same file is not", async () => {
  const folder = folderWith({ log: '' });
  const [ours, theirs] = [launch, spawn].map((start) => start('tail', ['-f', `${folder}/log`]));
  onTestFinished(() => [ours, theirs].forEach((child) => child.kill()));
  await remove(folder);
  expect([startOf(ours.pid), startOf(theirs.pid)]).toEqual([undefined, expect.any(String)]);
  expect(existsSync(folder)).toBe(false);
});

test("what is still ending in the run's namespaces is waited for", async (context) => {
  needPrograms(context, 'bwrap');
  const folder = folderWith({ 'data/file': '' });
  const slowToEnd = ['sh', '-c', 'echo; exec sleep 0.5'];
  const sandbox = spawn('bwrap', ['--ro-bind', '/', '/', '--bind', `${folder}/data`, '/mnt', ...slowToEnd]);
  await once(sandbox.stdout, 'data');
  const [service] = withDescendants([sandbox.pid]).slice(-1);
  await remove(folder);
  expect(startOf(service)).toBeUndefined();
});
