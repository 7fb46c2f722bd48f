import { createRequire } from 'node:module';
import { Command } from 'commander';
import type { Host } from './command.ts';
import { addDecodeCommand } from './commands/decode.ts';
import { addExploreCommand } from './commands/explore.ts';
import { addLiveCommands } from './commands/live.ts';
import { addOfflineCommands } from './commands/offline.ts';
import { addPointsCommand } from './commands/points.ts';
import { addFuzzCommands, addRoundCommands } from './commands/rounds.ts';
import { addTraceCommand } from './commands/trace.ts';

const { version } = createRequire(import.meta.url)('conan-proxy/package.json') as { version: string };

export function createProgram(host: Host): Command {
  const program = new Command('conan-proxy')
    .description('Shows, disturbs and fuzzes the peer messages of an unmodified consensus cluster.')
    .version(version)
    .addHelpText(
      'after',
      '\nExit codes: 0 nothing found, 1 a finding, 2 bad input, 3 a failure of ours or an unknown verdict.',
    )
    .exitOverride();
  addLiveCommands(program, host);
  addFuzzCommands(program, host);
  addRoundCommands(program, host);
  addTraceCommand(program, host);
  addDecodeCommand(program, host);
  addPointsCommand(program, host);
  addExploreCommand(program, host);
  addOfflineCommands(program, host);
  return program;
}
