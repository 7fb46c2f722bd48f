import type { Command } from 'commander';
import { doctor } from '../../api/index.ts';
import type { DoctorOptions } from '../../api/index.ts';
import { RUNTIMES } from '../../model/cluster.ts';
import { asOneOf } from '../arguments.ts';
import { JSON_FLAG, withTerminal } from '../command.ts';
import type { Flags, Host } from '../command.ts';

export function addDoctorCommand(program: Command, host: Host): void {
  program
    .command('doctor')
    .description('say what this machine lacks, and how to mend it')
    .option('--runtime <name>', 'fail unless this one works (default: either)', asOneOf('runtime', RUNTIMES))
    .option(...JSON_FLAG)
    .action((flags: Flags<DoctorOptions>) => withTerminal(host, flags, doctor));
}
