import type { Command } from 'commander';
import { report } from '../../api/index.ts';
import { printable, printableJson } from '../../report/terminal.ts';
import { JSON_FLAG, withTerminal } from '../command.ts';
import type { Flags, Host } from '../command.ts';

export function addReportCommand(program: Command, host: Host): void {
  program
    .command('report <dir>')
    .description("write report.html into a run's folder: one page that opens offline")
    .option(...JSON_FLAG)
    .action((folder: string, flags: Flags<object>) =>
      withTerminal(host, flags, async (common) => {
        const result = await report({ ...common, folder });
        const line = flags.json ? printableJson({ kind: 'report', ...result }) : printable(result.file);
        process.stdout.write(`${line}\n`);
        return result;
      }),
    );
}
