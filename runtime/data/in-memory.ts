/** `--in-memory`: data that starts empty lies on a tmpfs. Copies of the user's data may be of any size, and stay on disk. */
import type { Deployment } from '../../deployment/deployment.ts';

/** A tmpfs counts towards the limit of whoever writes to it, and the kill that follows would be our doing. */
export function checkFitsInMemory({ instances }: Deployment): void {
  const limited = instances.find(({ service }) => service.hasMemoryLimit)?.service;
  if (!limited) return;
  throw limited.error(
    `${limited.name} has a memory limit, which its data would count towards; leave out --in-memory`,
  );
}
