/** `--in-memory`: data that starts empty lies on a tmpfs. Copies of the user's data may be of any size, and stay on disk. */
import type { Deployment } from '../../deployment/deployment.ts';
import { NotMade } from '../nemeses/fault-maker.ts';
import type { FaultMaker } from '../nemeses/fault-maker.ts';

/** A tmpfs counts towards the limit of whoever writes to it, and the kill that follows would be our doing. */
export function checkFitsInMemory({ instances }: Deployment): void {
  const limited = instances.find(({ service }) => service.hasMemoryLimit)?.service;
  if (!limited) return;
  throw limited.error(
    `${limited.name} has a memory limit, which its data would count towards; leave out --in-memory`,
  );
}

/** A load on the disk would seem to have been made, and no member would feel it. */
export function withoutDiskLoads(makers: readonly FaultMaker[]): FaultMaker[] {
  return makers.map((maker) => ({
    name: maker.name,
    kinds: maker.kinds,
    start: (fault) =>
      fault.kind === 'disk-load'
        ? Promise.reject(new NotMade("with --in-memory the members' data is not on the disk"))
        : maker.start(fault),
  }));
}
