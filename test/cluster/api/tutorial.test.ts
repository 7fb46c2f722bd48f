// Runs the tutorial's commands as the page has them, and looks for the output that it shows.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findProgram } from '../../../runtime/host/programs.ts';
import { CLI } from '../../support/cli.ts';
import { folderWith, readJsonLines, ROOT } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const PATIENCE = { timeout: 90_000, interval: 200 };

/** Each command, with the lines in the block right after it. Any numbers and any spacing will do for those shown. */
function stepsOf(page: string) {
  return [...page.matchAll(/^```sh\n(.*)\n```\n(?:```\n([^`]*)```)?/gm)].map(([, command, output = '']) => ({
    command,
    patterns: output.trim().split('\n').filter(Boolean).map(patternOf),
  }));
}

function patternOf(line: string) {
  const literal = line.trim().replace(/[.*+?^$()|[\]\\]/g, '\\$&');
  return new RegExp(literal.replace(/\d+/g, '\\d+').replace(/ +/g, ' +').replace('frames', 'frames?'));
}

/** A folder to work in, whose `bin` has the command and a stand-in for the desktop. */
function workplace(runtime: string) {
  // A private engine publishes its ports in a network of its own.
  const inside =
    runtime === 'docker' && process.env.PRIVATE_ENGINE_PID ? `'${ROOT}/scripts/private-engine' --inside` : '';
  const programs = {
    'bin/etcdctl': `exec ${inside} '${findProgram('etcdctl')}' "$@"`,
    'bin/conan-proxy': `[ "$1" = up ] && set -- "$@" --runtime ${runtime}\nexec node '${CLI}' "$@"`,
    'bin/xdg-open': 'grep -qi "<!doctype html>" "$1"',
  };
  const folder = folderWith(
    Object.fromEntries(Object.entries(programs).map(([name, text]) => [name, `#!/bin/sh\n${text}\n`])),
  );
  for (const name of Object.keys(programs)) chmodSync(join(folder, name), 0o755);
  symlinkSync(join(ROOT, 'examples'), join(folder, 'examples'));
  return folder;
}

test.for(RUNTIMES)('the tutorial works on %s', async (runtime, context) => {
  const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
  const cwd = workplace(runtime);
  // With a TMPDIR of its own, this cluster is the only one that is up.
  const env = { ...process.env, PATH: `${cwd}/bin:${process.env.PATH}`, TMPDIR: cwd, ETCD_IMAGE: image };
  const start = (command) => {
    const child = spawn('sh', ['-c', `exec ${command} 2>&1`], { cwd, env });
    const running = { output: '', status: once(child, 'close').then(([status]) => status) };
    child.stdout.on('data', (bytes) => (running.output += bytes));
    onTestFinished(() => (child.kill('SIGTERM'), running.status));
    return running;
  };

  const page = readFileSync(join(ROOT, 'docs/guides/tutorial.md'), 'utf8');
  const steps = stepsOf(page);
  expect(steps).toHaveLength(page.split('```sh').length - 1);
  const terminals = [];
  for (const { command, patterns } of steps) {
    const check = ({ output }) => patterns.forEach((pattern) => expect(output, command).toMatch(pattern));
    const runToEnd = async () => {
      const running = start(command);
      expect(await running.status, `${command}\n${running.output}`).toBe(0);
      check(running);
    };
    if (/ up | --follow /.test(command)) {
      terminals.push(start(command));
      await vi.waitFor(() => check(terminals.at(-1)), PATIENCE);
    } else {
      // A reader takes a moment between commands, and would look again.
      await (/^etcdctl|status$/.test(command) ? vi.waitFor(runToEnd, PATIENCE) : runToEnd());
    }
  }

  expect(await Promise.all(terminals.map(({ status }) => status))).toEqual([0, 0]);
  const trace = readJsonLines(cwd, 'conan-runs/tutorial/trace.jsonl');
  const [cut, mended] = trace.filter(({ kind, injection }) => kind === 'fault' && injection === 1);
  const winners = trace.filter(({ point, ms }) => point === 'leader' && ms > cut.ms && ms < mended.ms);
  expect(winners.map(({ node }) => node === cut.node)).toContain(false);
});
