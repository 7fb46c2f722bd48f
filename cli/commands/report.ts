import type { Command } from 'commander';
import { report } from '../../api/index.ts';
import { JSON_FLAG, withTerminal } from '../command.ts';
import type { Flags, Host } from '../command.ts';

export function addReportCommand(program: Command, host: Host): void {
  program
    .command('report <dir>')
    .description("write report.html into a run's folder: one page that opens offline")
    .option(...JSON_FLAG)
    .action((folder: string, flags: Flags<object>) =>
      withTerminal(host, flags, async (options, terminal) => {
        const result = await report({ ...options, folder });
        terminal.print({ kind: 'report', ...result }, () => [result.file]);
        return result;
      }),
    );
}
