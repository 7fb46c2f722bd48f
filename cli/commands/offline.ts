/** The short commands that start no cluster. */
import type { Command } from 'commander';
import { check, doctor, report, type CheckOptions, type DoctorOptions } from '../../api/index.ts';
import { RUNTIMES } from '../../model/cluster.ts';
import { asOneOf, TimeOption } from '../arguments.ts';
import { JSON_FLAG, JUNIT_FLAG, withTerminal, type Flags, type Host } from '../command.ts';

export function addOfflineCommands(program: Command, host: Host): void {
  program
    .command('check <file>')
    .description('run every check that applies to a history, or judge a saved round (its folder) again')
    .option('--plugin <file>', 'a module whose workloads have operations or checks in it')
    .addOption(
      new TimeOption(
        '--time-limit <time>',
        'give up the search for a legal order after this long (default: 1m)',
      ),
    )
    .option(...JUNIT_FLAG)
    .option(...JSON_FLAG)
    .action((file: string, flags: Flags<CheckOptions>) => withTerminal(host, { ...flags, file }, check));

  program
    .command('report <dir>')
    .description("write report.html into a run's folder: one page that opens offline")
    .option(...JSON_FLAG)
    .action((folder: string, flags: Flags<object>) =>
      withTerminal(host, flags, async (options, terminal) => {
        const result = await report({ ...options, folder });
        terminal.print({ kind: 'report', ...result }, () => [result.file]);
        return result;
      }),
    );

  program
    .command('doctor')
    .description('say what this machine lacks, and how to mend it')
    .option('--runtime <name>', 'fail unless this one works (default: either)', asOneOf('runtime', RUNTIMES))
    .option(...JSON_FLAG)
    .action((flags: Flags<DoctorOptions>) => withTerminal(host, flags, doctor));
}
