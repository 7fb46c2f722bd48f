import type { Command } from 'commander';
import { explore } from '../../api/index.ts';
import type { ExploreOptions } from '../../api/index.ts';
import { JSON_FLAG, withTerminal } from '../command.ts';
import type { Flags, Host } from '../command.ts';
import { withLiveFlags } from '../live-flags.ts';
import { JUNIT_FLAG } from '../junit.ts';

export function addExploreCommand(program: Command, host: Host): void {
  withLiveFlags(program.command('explore'))
    .description('find the routes that a BIRD router would wrongly accept from a peer')
    .requiredOption('--peer <protocol>', 'the BGP protocol whose UPDATEs are explored')
    .option('--bird-config <file>', "BIRD's configuration")
    .option('--table <file>', 'who owns what: an MRT dump, or lines of PREFIX AS AS...')
    .option(
      '--entitled <file>',
      "what the peer may announce: lines of PREFIX-PATTERN [ORIGIN-AS], or bgpq4's output for BIRD",
    )
    .option('--anycast <file>', 'what anyone may announce, written in the same way')
    .option(...JUNIT_FLAG)
    .option(...JSON_FLAG)
    .action((flags: Flags<ExploreOptions> & { watch?: number }) =>
      withTerminal(host, flags, (common) => explore({ ...flags, ...common, watchMs: flags.watch })),
    );
}
