import { EnvironmentError } from '../../model/errors.ts';
import { requireProgram } from '../host/programs.ts';

export function checkMachine(): void {
  if (process.platform !== 'linux') {
    throw new EnvironmentError('the local runtime needs Linux. To mend this: start Docker');
  }
  for (const program of ['unshare', 'nsenter', 'ip', 'nft', 'bwrap']) {
    requireProgram(program, ', and the local runtime needs it');
  }
}
