import type { Command } from 'commander';
import { down, up } from '../../api/index.ts';
import type { DownOptions, UpOptions } from '../../api/index.ts';
import { keepHeapTight } from '../../agent/tight-heap.ts';
import { integer } from '../../model/parsing/schemas.ts';
import { asDuration, parserOf } from '../arguments.ts';
import { clusterCommand, FAULTS_FLAG, JSON_FLAG, withTerminal } from '../command.ts';
import type { Flags, Host } from '../command.ts';
import { addLiveCommands } from './live.ts';

export function addUpCommands(program: Command, host: Host): void {
  clusterCommand(program, 'up', 'start the cluster behind the proxy, and trace it until Ctrl-C')
    .option(...FAULTS_FLAG)
    .option('--duration <time>', 'stop after this long, such as 30s', asDuration)
    .option(
      '--control-port <port>',
      'serve the control API on this port of 127.0.0.1 too, with a token; 0 picks a free one',
      parserOf(integer(0, 65_535)),
    )
    .action((flags: Flags<UpOptions> & { duration?: number }) => {
      keepHeapTight();
      return withTerminal(host, { ...flags, durationMs: flags.duration }, up);
    });

  addLiveCommands(program, host);

  program
    .command('down')
    .description('remove what dead runs left behind; results are kept')
    .option('--out <dir>', 'only the run with this folder, which is stopped first if it is live')
    .option(...JSON_FLAG)
    .action((flags: Flags<DownOptions>) => withTerminal(host, flags, down));
}
