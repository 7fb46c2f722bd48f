import type { Command } from 'commander';
import { explore, type ExploreOptions } from '../../api/index.ts';
import { CHECKPOINTS, PRIORITIES } from '../../explore/live/messages.ts';
import { asOneOf, TimeOption } from '../arguments.ts';
import { JSON_FLAG, JUNIT_FLAG, withTerminal, type Flags, type Host } from '../command.ts';

const KILL_HELP = `
Killing explore, at any stage and by any signal, leaves the router healthy and no clone behind.
With --checkpoint fork, a second process (supervisor.js) makes the router call clone, and later wait4. If that
process gets SIGKILL during one of the two calls, and the call also fails, the router exits. At any other
moment, killing it leaves at most one zombie, which the next fork removes.`;

export function addExploreCommand(program: Command, host: Host): void {
  program
    .command('explore')
    .description('find the routes that a BIRD router would wrongly accept from a peer')
    .option('--router <service>', 'explore this router of a running up')
    .option('--out <dir>', "that up's folder, if several are running")
    .option('--bird-socket <file>', 'explore the running BIRD with this control socket')
    .option(
      '--checkpoint <kind>',
      'replay, which only asks the router questions (default), or fork, which copies its process',
      asOneOf('checkpoint', CHECKPOINTS),
    )
    .addOption(
      new TimeOption(
        '--watch [pause]',
        'explore again and again until Ctrl-C, and report what changes',
      ).preset('1m'),
    )
    .option(
      '--priority <name>',
      'idle, to use only spare CPU time (default), or normal',
      asOneOf('priority', PRIORITIES),
    )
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
    .addHelpText('after', KILL_HELP)
    .action((flags: Flags<ExploreOptions>) => withTerminal(host, flags, explore));
}
