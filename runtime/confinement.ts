/** Refuses what would act on the user's machine, containers or services, on any runtime. */
import { readdirSync, statSync, type Dirent, type Stats } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Deployment } from '../deployment/deployment.ts';
import { isDestination } from '../deployment/reach.ts';
import { attempt } from '../model/errors.ts';
import { isCopied, realPathOf } from './data/bind-copies.ts';

const LEAVE_OUT = 'or leave the service out with an override that gives it "profiles: [never]"';

export function checkConfined({ services, settings }: Deployment): void {
  const allowed = (settings.reach ?? []).filter((each) => typeof each === 'string').map(realPathOf);
  for (const { name, escapes, mounts } of services) {
    const [escape] = escapes;
    if (escape) throw escape.error(`${name} ${escape.text}, ${LEAVE_OUT}`);
    for (const mount of mounts) {
      if (mount.type !== 'bind' || mount.source === undefined || isCopied(mount)) continue;
      const socket = socketWithin(realPathOf(mount.source), allowed);
      if (socket === undefined) continue;
      const cause = `${name} could reach what listens on ${socket}, outside the run`;
      throw mount.error(`${cause}; name that path in x-conan.reach, ${LEAVE_OUT}`);
    }
  }
}

/** A file or a finding may be someone else's, so each run says what it can reach outside itself. */
export function announceReach({ settings: { reach = [] } }: Deployment, logger: Logger): void {
  const names = reach.map((each) =>
    isDestination(each) ? `${each.host}:${each.port}/${each.protocol}` : each,
  );
  if (names.length > 0) logger.info(`outside the run, the services may reach ${names.join(', ')}`);
}

/** A socket or a named pipe works through a read-only mount too. The shallowest is found first. */
function socketWithin(root: string, allowed: readonly string[]): string | undefined {
  const entries: [string, Stats | Dirent | undefined][] = [[root, statSync(root, { throwIfNoEntry: false })]];
  for (const [path, entry] of entries) {
    if (allowed.includes(path) || /^\/(proc|sys)(\/|$)/.test(path)) continue;
    if (entry?.isSocket() || entry?.isFIFO()) return path;
    if (!entry?.isDirectory()) continue;
    for (const child of attempt(() => readdirSync(path, { withFileTypes: true })) ?? []) {
      if (!child.isFile()) entries.push([join(path, child.name), child]);
    }
  }
  return undefined;
}
