import type { Command } from 'commander';
import { fuzz, worker } from '../../api/index.ts';
import type { FuzzOptions, WorkerOptions } from '../../api/index.ts';
import { drawableKinds } from '../../faults/index.ts';
import { STRATEGIES } from '../../model/records/campaign.ts';
import { FAULT_MODELS } from '../../model/sequence/sequence.ts';
import { asCount, asDuration, asNames, asOneOf, asSeed } from '../arguments.ts';
import { clusterCommand, FROM_LIVE_FLAG, withTerminal, WORKLOAD_FLAG } from '../command.ts';
import type { Flags, Host } from '../command.ts';

const JOBS_FLAG = ['--jobs <n>', 'run this many clusters side by side', asCount] as const;

export function addFuzzCommand(program: Command, host: Host): void {
  clusterCommand(program, 'fuzz', 'search for fault sequences that break the cluster')
    .option(
      '--budget <time>',
      'start no round after this long (default: 10m, unless --rounds is given)',
      asDuration,
    )
    .option('--rounds <n>', 'stop after this many rounds', asCount)
    .option('--seed <n>', 'fix the generator', asSeed)
    .option(
      '--strategy <name>',
      `the search: ${STRATEGIES.join(', ')} (default: the first)`,
      asOneOf('strategy', STRATEGIES),
    )
    .option(...WORKLOAD_FLAG)
    .option(...FROM_LIVE_FLAG)
    .option(
      '--fault-model <model>',
      `the strongest allowed: ${FAULT_MODELS.join(', ')} (default: protocol)`,
      asOneOf('model', FAULT_MODELS),
    )
    .option(
      '--only <faults>',
      `draw only these, with commas between: ${drawableKinds().join(', ')}, or a plug-in's`,
      asNames,
    )
    .option(...JOBS_FLAG)
    .option('--queue <url>', 'hand the rounds to workers, through the Redis at this address')
    .option('--resume [dir]', 'carry on the campaign in this folder, or in --out')
    .option('--stop-on-finding', 'stop at the first finding')
    .option(
      '--shrink-budget <time>',
      'then shrink and replay the findings for this long (default: half the budget, or 5m)',
      asDuration,
    )
    .action((flags: Flags<FuzzOptions> & { budget?: number; shrinkBudget?: number }) =>
      withTerminal(host, flags, (options, terminal) => {
        terminal.startProgress();
        return fuzz({ ...options, budgetMs: flags.budget, shrinkBudgetMs: flags.shrinkBudget });
      }),
    );

  clusterCommand(program, 'worker', 'run the rounds that "fuzz --queue" hands out, until Ctrl-C')
    .requiredOption('--queue <url>', 'the address of the Redis, such as redis://host:6379')
    .option(...JOBS_FLAG)
    .action((flags: Flags<WorkerOptions>) => withTerminal(host, flags, worker));
}
