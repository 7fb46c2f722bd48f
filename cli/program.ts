import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { check, decode, down, fuzz, replay, run, shrink, up } from '../api/index.ts';
import type {
  DecodeOptions,
  DownOptions,
  FuzzOptions,
  ReplayOptions,
  RunOptions,
  ShrinkOptions,
  UpOptions,
  Verdict,
} from '../api/index.ts';
import type { CommonOptions } from '../api/options.ts';
import { CODECS } from '../codecs/index.ts';
import { STRATEGIES } from '../fuzzer/conan.ts';
import { RUNTIMES } from '../model/cluster.ts';
import { MAKER_CHOICES } from '../model/fault-makers.ts';
import { FAULT_KINDS, FAULT_MODELS } from '../model/sequence.ts';
import { Terminal } from '../report/terminal.ts';
import { asCount, asDuration, asListOf, asOneOf, asRepeated, asSeed } from './arguments.ts';
import { addPointsCommand } from './points.ts';

const { version } = createRequire(import.meta.url)('conan-proxy/package.json') as { version: string };

const JSON_FLAG = ['--json', 'print JSON Lines on stdout'] as const;
const PAYLOADS_FLAG = ['--payloads', 'include the data of log entries, in base64'] as const;
const FAULTS_FLAG = ['--faults <file>', 'a fault sequence to inject'] as const;
const WORKLOAD_FLAG = ['--workload <name>', "what the clients do: one of the system's workloads"] as const;
const SYSTEM_FAULTS_FLAG = [
  '--system-faults <maker>',
  'who makes loads, network delay and loss: chaosblade, builtin, or auto (default: ChaosBlade where it can)',
  asOneOf('maker', MAKER_CHOICES),
] as const;

type Flags<Options> = Options & { readonly json?: boolean };

export interface Host {
  readonly signal: AbortSignal;
  readonly onVerdict: (verdict: Verdict) => void;
}

export function createProgram(host: Host): Command {
  const program = new Command('conan-proxy')
    .description('Shows, disturbs and fuzzes the peer messages of an unmodified consensus cluster.')
    .version(version)
    .addHelpText(
      'after',
      '\nExit codes: 0 nothing found, 1 a finding, 2 bad input, 3 a failure of ours or an unknown verdict.',
    )
    .exitOverride();
  addClusterCommands(program, host);
  addFindingCommands(program, host);
  addOtherCommands(program, host);
  addPointsCommand(program, host);
  return program;
}

/** Runs a command with a terminal to talk to, and reports its verdict if it has one. */
async function withTerminal(
  { signal, onVerdict }: Host,
  { json = false }: { readonly json?: boolean },
  command: (common: CommonOptions, terminal: Terminal) => Promise<object>,
): Promise<void> {
  const terminal = new Terminal(json);
  try {
    const result = await command(
      { signal, logger: terminal.logger, onEvent: (event) => terminal.show(event) },
      terminal,
    );
    if ('verdict' in result) onVerdict(result.verdict as Verdict);
  } finally {
    terminal.endProgress();
  }
}

function clusterCommand(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .option('--compose <file>', "the cluster's Compose file; repeat it for overrides", asRepeated)
    .option(
      '--runtime <name>',
      'docker or local (default: docker where an engine answers)',
      asOneOf('runtime', RUNTIMES),
    )
    .option('--out <dir>', 'where the results go (default: a new folder in conan-runs)')
    .option(...SYSTEM_FAULTS_FLAG)
    .option('--proxy-clients', "trace the requests to the members' HTTP client ports too")
    .option(...PAYLOADS_FLAG)
    .option(...JSON_FLAG);
}

function addClusterCommands(program: Command, host: Host): void {
  clusterCommand(program, 'up', 'start the cluster behind the proxy, and trace it until Ctrl-C')
    .option(...FAULTS_FLAG)
    .option('--duration <time>', 'stop after this long, such as 30s', asDuration)
    .action((flags: Flags<UpOptions> & { duration?: number }) =>
      withTerminal(host, flags, (common) => up({ ...flags, ...common, durationMs: flags.duration })),
    );

  clusterCommand(program, 'run', 'run one round: a workload, the faults, healing and a verdict')
    .option(...FAULTS_FLAG)
    .option(...WORKLOAD_FLAG)
    .option('--seed <n>', "fix the workload's choices", asSeed)
    .action((flags: Flags<RunOptions>) =>
      withTerminal(host, flags, (common) => run({ ...flags, ...common })),
    );

  clusterCommand(program, 'fuzz', 'search for fault sequences that break the cluster')
    .option(
      '--budget <time>',
      'start no round after this long (default: 10m, unless --rounds is given)',
      asDuration,
    )
    .option('--rounds <n>', 'stop after this many rounds', asCount)
    .option('--seed <n>', 'fix the generator', asSeed)
    .option('--strategy <name>', `the search: ${STRATEGIES.join(', ')}`, asOneOf('strategy', STRATEGIES))
    .option(...WORKLOAD_FLAG)
    .option(
      '--fault-model <model>',
      `the strongest allowed: ${FAULT_MODELS.join(', ')} (default)`,
      asOneOf('model', FAULT_MODELS),
    )
    .option(
      '--only <faults>',
      `draw only these, with commas between: ${FAULT_KINDS.join(', ')}`,
      asListOf('fault', FAULT_KINDS),
    )
    .option('--stop-on-finding', 'stop at the first finding')
    .option(
      '--shrink-budget <time>',
      'then shrink and replay the findings for this long (default: half the budget, or 5m)',
      asDuration,
    )
    .action((flags: Flags<FuzzOptions> & { budget?: number; shrinkBudget?: number }) =>
      withTerminal(host, flags, (common, terminal) => {
        terminal.startProgress();
        return fuzz({ ...flags, ...common, budgetMs: flags.budget, shrinkBudgetMs: flags.shrinkBudget });
      }),
    );
}

function addFindingCommands(program: Command, host: Host): void {
  clusterCommand(program, 'replay <file>', 'run a saved finding again')
    .option('--times <n>', 'run exactly this many rounds (default: until it shows, 10 at most)', asCount)
    .option(...WORKLOAD_FLAG)
    .action((file: string, flags: Flags<ReplayOptions>) =>
      withTerminal(host, flags, (common) => replay({ ...flags, ...common, file })),
    );

  clusterCommand(program, 'shrink <file>', 'make a finding smaller, and measure how often it replays')
    .option('--times <n>', 'replay the result this many times (default: 10)', asCount)
    .option('--budget <time>', 'start no round after this long (default: no limit)', asDuration)
    .option(...WORKLOAD_FLAG)
    .action((file: string, flags: Flags<ShrinkOptions> & { budget?: number }) =>
      withTerminal(host, flags, (common) => shrink({ ...flags, ...common, file, budgetMs: flags.budget })),
    );
}

function addOtherCommands(program: Command, host: Host): void {
  program
    .command('decode')
    .description('print the messages of one recorded connection as trace records')
    .requiredOption('--codec <name>', CODECS.map(({ name }) => name).join(', '))
    .requiredOption('--dialer <file>', 'every byte that the dialer wrote')
    .requiredOption('--listener <file>', 'every byte that the listener wrote')
    .option('--plugin <file>', 'a module that supplies the codec')
    .option(...PAYLOADS_FLAG)
    .option('--json', 'accepted for symmetry: the output is always JSON Lines')
    .action(async (flags: DecodeOptions) => {
      for await (const record of decode({ ...flags, logger: new Terminal(true).logger })) {
        if (host.signal.aborted) return;
        if (!process.stdout.write(`${JSON.stringify(record)}\n`)) {
          await once(process.stdout, 'drain').catch(() => undefined);
        }
      }
    });

  program
    .command('check <file>')
    .description('judge a history for linearizability, or a saved round (its folder) again')
    .option(
      '--time-limit <time>',
      'give up the search for a legal order after this long (default: 1m)',
      asDuration,
    )
    .option(...JSON_FLAG)
    .action((file: string, flags: Flags<{ timeLimit?: number }>) =>
      withTerminal(host, flags, (common) => check({ ...common, file, timeLimitMs: flags.timeLimit })),
    );

  program
    .command('down')
    .description('remove what dead runs left behind; results are kept')
    .option('--out <dir>', 'only the run with this folder, which is stopped first if it is live')
    .option(...JSON_FLAG)
    .action((flags: Flags<DownOptions>) =>
      withTerminal(host, flags, (common) => down({ ...flags, ...common })),
    );
}
