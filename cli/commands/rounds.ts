import type { Command } from 'commander';
import { check, replay, replayAll, run, shrink } from '../../api/index.ts';
import type { ReplayOptions, RunOptions, ShrinkOptions } from '../../api/index.ts';
import { isFolder } from '../../campaign/findings/suite.ts';
import { asCount, asDuration, asSeed } from '../arguments.ts';
import {
  clusterCommand,
  FAULTS_FLAG,
  FROM_LIVE_FLAG,
  JSON_FLAG,
  JUNIT_FLAG,
  withTerminal,
  WORKLOAD_FLAG,
} from '../command.ts';
import type { Flags, Host } from '../command.ts';

export function addRoundCommands(program: Command, host: Host): void {
  clusterCommand(program, 'run', 'run one round: a workload, the faults, healing and a verdict')
    .option(...FAULTS_FLAG)
    .option(...FROM_LIVE_FLAG)
    .option(...WORKLOAD_FLAG)
    .option('--seed <n>', "fix the workload's choices", asSeed)
    .action((flags: Flags<RunOptions>) => withTerminal(host, flags, run));

  clusterCommand(program, 'replay <path>', 'run a saved finding again, or each in a folder')
    .option('--times <n>', 'run exactly this many rounds (default: until it shows, 10 at most)', asCount)
    .option(...WORKLOAD_FLAG)
    .action((path: string, flags: Flags<ReplayOptions>) =>
      isFolder(path)
        ? withTerminal(host, { ...flags, folder: path }, replayAll)
        : withTerminal(host, { ...flags, file: path }, replay),
    );

  clusterCommand(program, 'shrink <file>', 'make a finding smaller, and measure how often it replays')
    .option('--times <n>', 'replay the result this many times (default: 10)', asCount)
    .option('--budget <time>', 'start no round after this long (default: no limit)', asDuration)
    .option(...WORKLOAD_FLAG)
    .action((file: string, flags: Flags<ShrinkOptions> & { budget?: number }) =>
      withTerminal(host, { ...flags, file, budgetMs: flags.budget }, shrink),
    );

  program
    .command('check <file>')
    .description('run every check that applies to a history, or judge a saved round (its folder) again')
    .option('--plugin <file>', 'a module whose workloads have operations or checks in it')
    .option(
      '--time-limit <time>',
      'give up the search for a legal order after this long (default: 1m)',
      asDuration,
    )
    .option(...JUNIT_FLAG)
    .option(...JSON_FLAG)
    .action((file: string, flags: Flags<{ timeLimit?: number; plugin?: string }>) =>
      withTerminal(host, { ...flags, file, timeLimitMs: flags.timeLimit }, check),
    );
}
