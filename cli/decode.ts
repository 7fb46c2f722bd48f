import { once } from 'node:events';
import type { Command } from 'commander';
import { decode } from '../api/index.ts';
import type { DecodeOptions } from '../api/index.ts';
import { CODECS } from '../codecs/index.ts';
import { Terminal } from '../report/terminal.ts';
import { PAYLOADS_FLAG } from './command.ts';
import type { Host } from './command.ts';

export function addDecodeCommand(program: Command, host: Host): void {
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
}
