/** Where a running `up` listens. It says so in a file in its run folder, for as long as it does. */
import { existsSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { z } from 'zod';
import { isAlive, isOnThisMachine, listOwners } from '../../runtime/host/workspace.ts';
import { EnvironmentError, InputError, messageOf } from '../../model/errors.ts';

const ADDRESS_FILE = 'control.json';

const addressSchema = z.object({
  version: z.literal(1),
  socket: z.string().optional(),
  /** On 127.0.0.1. */
  port: z.number().optional(),
  token: z.string().optional(),
});

export type Address = Omit<z.infer<typeof addressSchema>, 'version'>;

/** Returns the function that takes it back. */
export function announce(out: string, address: Address): () => void {
  const path = join(out, ADDRESS_FILE);
  // A file that is already there would keep its mode, and others could read the token.
  rmSync(`${path}.part`, { force: true });
  writeFileSync(`${path}.part`, `${JSON.stringify({ version: 1, ...address })}\n`, {
    mode: 0o600,
    flag: 'wx',
  });
  renameSync(`${path}.part`, path);
  return () => rmSync(path, { force: true });
}

export function readAddress(out: string): Address {
  const path = join(out, ADDRESS_FILE);
  try {
    return addressSchema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'it is not of this release' : messageOf(error);
    throw new EnvironmentError(`cannot read ${path}: ${cause}`);
  }
}

/** The run folder of the `up` that is meant: the one named, or else the only one. `flag` is how the user can name one. */
export function findUp(out?: string, flag = '--out'): string {
  const running = listOwners()
    .filter((run) => isOnThisMachine(run) && isAlive(run) && existsSync(join(run.out, ADDRESS_FILE)))
    .map((run) => run.out);
  const [first, ...others] = running.filter((each) => out === undefined || isSameFolder(each, out));
  if (first !== undefined && (others.length === 0 || out !== undefined)) return first;
  const choices = running.map((each) => `\n  ${flag} ${quote(each)}`).join('');
  if (first !== undefined) throw new InputError(`several clusters are up; pick one:${choices}`);
  const problem = `no "conan-proxy up" is running${out === undefined ? '' : ` in ${out}`}`;
  throw new InputError(choices ? `${problem}; these are:${choices}` : problem);
}

function isSameFolder(one: string, other: string): boolean {
  return existsSync(other) && realpathSync(one) === realpathSync(other);
}
