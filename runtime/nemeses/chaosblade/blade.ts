/** ChaosBlade's command, and the reading of its replies. */
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { attempt } from '../../../model/errors.ts';
import { execute, findProgram, ProgramFailed } from '../../host/programs.ts';
import { NotMade } from '../runtime-nemesis.ts';

const CALL_LIMIT_MS = 60_000;

/** All calls of one installation share an SQLite file, and one that finds it locked fails. */
const DATABASE_FAILED = 67_001;
const MOST_TRIES = 4;
const RETRY_MS = 200;

const replySchema = z.object({ code: z.number(), success: z.boolean(), error: z.string().optional() });

export class BladeFailed extends NotMade {
  constructor(
    complaint: string,
    readonly code?: number,
  ) {
    // A failed command is quoted whole, over many lines, before what it said.
    const cause = complaint.replace(/^`.*`: cmd exec failed, err: /s, '').replace(/\s+/g, ' ');
    super(`blade says: ${cause.trim()}`);
  }
}

/** By its real path, beside which it looks for its helpers. They also tell it from other programs of that name. */
export function findBlade(): string {
  const found = findProgram('blade');
  if (found === undefined) throw new NotMade('blade is not on PATH');
  const path = realpathSync(found);
  const missing = ['bin/nsexec', 'bin/chaos_os'].find((helper) => !existsSync(join(dirname(path), helper)));
  if (missing) throw new NotMade(`${path} has no ${missing} beside it, as ChaosBlade 1.6 and later have`);
  return path;
}

function failureIn(output: string): BladeFailed | undefined {
  const reply = attempt(() => replySchema.parse(JSON.parse(output)));
  if (!reply) return new BladeFailed(output.trim() || 'nothing');
  const { code, success, error } = reply;
  // A worker that died at once is reported as a success with an error.
  return success && !error ? undefined : new BladeFailed(error ?? `code ${code}`, code);
}

async function callOnce(blade: string, args: readonly string[]): Promise<BladeFailed | undefined> {
  const signal = AbortSignal.timeout(CALL_LIMIT_MS);
  try {
    return failureIn(await execute(blade, args, { signal }));
  } catch (error) {
    if (signal.aborted) return new BladeFailed('nothing for a minute');
    if (!(error instanceof ProgramFailed)) throw error;
    return failureIn(error.stderr) ?? new BladeFailed(error.stderr);
  }
}

export async function callBlade(blade: string, args: readonly string[]): Promise<void> {
  for (let tries = 1; ; tries++) {
    const failure = await callOnce(blade, args);
    if (!failure) return;
    if (failure.code !== DATABASE_FAILED || tries === MOST_TRIES) throw failure;
    await sleep(tries * RETRY_MS);
  }
}

/** What the user can do about a failed trial. blade asks for one version of the engine's API, whatever DOCKER_API_VERSION says. */
export function remedyFor({ message }: NotMade): string {
  const [, version] = /client version ([\d.]+) is too old/.exec(message) ?? [];
  return version === undefined
    ? "run as root on the engine's host with blade on PATH"
    : `set "min-api-version": "${version}" in the engine's daemon.json and restart it`;
}
