/** What the commands share. */
import type { Command } from 'commander';
import type { Verdict } from '../api/index.ts';
import type { CommonOptions } from '../api/options.ts';
import { RUNTIMES } from '../model/cluster.ts';
import { MAKER_CHOICES } from '../faults/makers.ts';
import { Terminal } from '../report/terminal.ts';
import { asOneOf, asRepeated } from './arguments.ts';
import { JUNIT_FLAG, withJunit } from './junit.ts';

export const JSON_FLAG = ['--json', 'print JSON Lines on stdout'] as const;
export const PAYLOADS_FLAG = ['--payloads', 'include the data of log entries, in base64'] as const;
export const FAULTS_FLAG = ['--faults <file>', 'a fault sequence to inject'] as const;
export const FROM_LIVE_FLAG = [
  '--from-live [dir]',
  'start from a copy of the data of a running `up`: the one with this run folder, or the only one',
] as const;
export const WORKLOAD_FLAG = [
  '--workload <name>',
  "what the clients do: one of the system's workloads",
] as const;
const SYSTEM_FAULTS_FLAG = [
  '--system-faults <maker>',
  'who makes loads, network delay and loss: chaosblade, builtin, or auto (default: ChaosBlade where it can)',
  asOneOf('maker', MAKER_CHOICES),
] as const;

export type Flags<Options> = Options & { readonly json?: boolean };

export interface Host {
  readonly signal: AbortSignal;
  readonly onVerdict: (verdict: Verdict) => void;
}

/** Runs a command with a terminal to talk to, and reports its verdict if it has one. */
export async function withTerminal(
  { signal, onVerdict }: Host,
  { json = false, junit }: { readonly json?: boolean; readonly junit?: string },
  command: (common: CommonOptions, terminal: Terminal) => Promise<object>,
): Promise<void> {
  const terminal = new Terminal(json);
  try {
    const result = await withJunit(junit, command)(
      { signal, logger: terminal.logger, onEvent: (event) => terminal.show(event) },
      terminal,
    );
    if ('verdict' in result) onVerdict(result.verdict as Verdict);
  } finally {
    terminal.endProgress();
  }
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
    .option('--fast', "shorten the members' timeouts and logs, with no change to your files")
    .option('--no-fast', 'keep them as written, even for a finding that was made with --fast')
    .option('--in-memory', "keep the members' data on a tmpfs, where the disk is slow to sync")
    .option(...SYSTEM_FAULTS_FLAG)
    .option('--proxy-clients', "trace the requests to the members' HTTP client ports too")
    .option(...PAYLOADS_FLAG)
    .option(...JUNIT_FLAG)
    .option(...JSON_FLAG);
}
