/** What the commands share. */
import type { Command } from 'commander';
import type { Verdict } from '../api/index.ts';
import type { CommonOptions } from '../api/options.ts';
import { messageOf } from '../model/errors.ts';
import { RUNTIMES } from '../model/cluster.ts';
import { NEMESIS_CHOICES } from '../model/records/fault-record.ts';
import type { JunitFile } from '../report/junit/file.ts';
import { Terminal } from '../report/terminal.ts';
import { asOneOf, asRepeated } from './arguments.ts';

export const JSON_FLAG = ['--json', 'print JSON Lines on stdout'] as const;
export const JUNIT_FLAG = ['--junit <file>', 'also write the verdicts as JUnit XML'] as const;
export const PAYLOADS_FLAG = ['--payloads', 'include the data of log entries, in base64'] as const;
export const FAULTS_FLAG = ['--faults <file>', 'a fault sequence to inject'] as const;
const SYSTEM_FAULTS_FLAG = [
  '--system-faults <nemesis>',
  'who makes loads, network delay and loss: chaosblade, builtin, or auto (default: ChaosBlade where it can)',
  asOneOf('nemesis', NEMESIS_CHOICES),
] as const;

export type Flags<Options> = Options & { readonly json?: boolean; readonly junit?: string };

export interface Host {
  readonly signal: AbortSignal;
  readonly onVerdict: (verdict: Verdict) => void;
}

/** Runs a command with its events going to the terminal and to any JUnit file, and reports its verdict if it has one. */
export async function withTerminal<Options extends object>(
  { signal, onVerdict }: Host,
  flags: Flags<Options>,
  command: (options: Options & CommonOptions, terminal: Terminal) => Promise<object>,
): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const junit = flags.junit === undefined ? undefined : await openJunit(flags.junit);
  const onEvent: CommonOptions['onEvent'] = (event) => {
    terminal.show(event);
    junit?.add(event);
  };
  const result = await command({ ...flags, signal, logger: terminal.logger, onEvent }, terminal)
    .finally(() => terminal.endProgress())
    .catch((error: unknown) => {
      junit?.end({ verdict: 'unknown', reason: messageOf(error) });
      throw error;
    });
  junit?.end({ verdict: 'pass', ...result });
  if ('verdict' in result) onVerdict(result.verdict as Verdict);
}

/** The XML library is slow to load, and most commands do not need it. */
async function openJunit(path: string): Promise<JunitFile> {
  const { JunitFile } = await import('../report/junit/file.ts');
  return new JunitFile(path);
}

export function clusterCommand(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .option('--compose <file>', "the cluster's Compose file; repeat it for overrides", asRepeated)
    .option(
      '--runtime <name>',
      'docker or local (default: docker where there is an engine)',
      asOneOf('runtime', RUNTIMES),
    )
    .option('--out <dir>', 'where the results go (default: a new folder in conan-runs)')
    .option(
      '--fast',
      "shorten the members' timeouts and logs, with no change to your files (default: for fuzz and worker)",
    )
    .option(
      '--no-fast',
      'keep them as written, even in a campaign, or for a finding that was made with --fast',
    )
    .option('--in-memory', "keep the members' data on a tmpfs, where the disk is slow to sync")
    .option(...SYSTEM_FAULTS_FLAG)
    .option('--proxy-clients', "trace the requests to the members' HTTP client ports too")
    .option(...PAYLOADS_FLAG)
    .option(...JUNIT_FLAG)
    .option(...JSON_FLAG);
}
