/** The flags of `explore` that name a running router. */
import { Option } from 'commander';
import type { Command } from 'commander';
import { CHECKPOINTS, PRIORITIES } from '../explore/live/messages.ts';
import { asDuration, asOneOf } from './arguments.ts';

const FORK_WINDOW = `
Killing explore, at any stage and by any signal, leaves the router healthy and no clone behind.
With --checkpoint fork, a second process (supervisor.js) makes the router call clone, and later wait4. If that
process gets SIGKILL during one of the two calls, and the call also fails, the router exits. At any other
moment, killing it leaves at most one zombie, which the next fork removes.`;

export function withLiveFlags(command: Command): Command {
  return command
    .option('--router <service>', 'explore this router of a running up')
    .option('--out <dir>', "that up's folder, if several are running")
    .option('--bird-socket <file>', 'explore the running BIRD with this control socket')
    .option(
      '--checkpoint <kind>',
      'replay, which only asks the router questions (default), or fork, which copies its process',
      asOneOf('checkpoint', CHECKPOINTS),
    )
    .addOption(
      new Option('--watch [pause]', 'explore again and again until Ctrl-C, and report what changes')
        .preset('1m')
        .argParser(asDuration),
    )
    .option(
      '--priority <name>',
      'idle, to use only spare CPU time (default), or normal',
      asOneOf('priority', PRIORITIES),
    )
    .addHelpText('after', FORK_WINDOW);
}
