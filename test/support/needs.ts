/** What the tests need from the machine. A test whose need is missing is skipped, and says why. */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { findProgram } from '../../runtime/host/programs.ts';
import { ROOT } from './files.ts';

export const RUNTIMES = ['local', 'docker'];

function succeeds(program: string, ...args: string[]) {
  return spawnSync(program, args, { stdio: 'ignore' }).status === 0;
}

/** For what `scripts/setup` can install. CI sets NO_SKIPS, so that a broken set-up cannot pass as a skip. */
function need(context: TestContext, isMet: boolean, what: string) {
  if (!isMet && process.env.NO_SKIPS) throw new Error(`NO_SKIPS is set, and this test needs ${what}`);
  context.skip(!isMet, `needs ${what}`);
}

export function needPrograms(context: TestContext, ...programs: string[]) {
  for (const program of programs) need(context, findProgram(program) !== undefined, program);
}

export function needLoopDevices(context: TestContext) {
  needPrograms(context, 'mkfs.ext4', 'mount', 'fallocate');
  need(context, process.getuid() === 0 && existsSync('/dev/loop-control'), 'root and loop devices');
}

export function needFuse(context: TestContext) {
  need(context, succeeds('test', '-w', '/dev/fuse'), 'the right to open /dev/fuse');
}

const images = new Set<string>();

/** Checks for a runtime and for the cluster's programs. Returns an image that holds them, or any name on `local`. */
export function needRuntime(context: TestContext, runtime: string, ...programs: string[]) {
  needPrograms(context, ...programs);
  // An image outlives the tests, so its tag changes with its programs.
  const stamp = programs.reduce(
    (sum, program) => sum + Math.round(statSync(findProgram(program)).mtimeMs),
    0,
  );
  const image = `conan-proxy-test/${programs.join('-')}:${stamp}`;
  if (runtime === 'local') return image;
  if (!images.has(image)) {
    const hasCompose = succeeds('docker', 'compose', 'version') || succeeds('docker-compose', 'version');
    need(context, hasCompose && succeeds('docker', 'info'), 'a Docker engine and Compose');
    if (!succeeds('docker', 'image', 'inspect', image)) {
      execFileSync(join(ROOT, 'scripts/image-of'), [image, ...programs], { stdio: 'pipe' });
    }
    images.add(image);
  }
  return image;
}

/** For other people's files, which are read where they lie beside the project and never copied into it. */
export function needShared(context: TestContext, name: string) {
  const path = join(process.env.SHARED ?? join(ROOT, '../shared'), name);
  context.skip(!existsSync(path), `needs ${name} in ../shared`);
  return path;
}
