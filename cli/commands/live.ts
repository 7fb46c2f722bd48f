import type { Command } from 'commander';
import { keepHeapTight } from '../../agent/tight-heap.ts';
import { down, heal, inject, status, up } from '../../api/index.ts';
import type { DownOptions, InjectOptions, LiveOptions, UpOptions } from '../../api/index.ts';
import { RULE_FORMS } from '../../sequences/rule.ts';
import { integer } from '../../model/parsing/schemas.ts';
import { parserOf, TimeOption } from '../arguments.ts';
import { clusterCommand, FAULTS_FLAG, JSON_FLAG, withTerminal, type Flags, type Host } from '../command.ts';

const RULE_HELP = `
Rules:
${RULE_FORMS.map((form) => `  ${form}`).join('\n')}

With no count and no time, a rule stands until it is healed. A NODE is a service, "leader" or "follower-1".
Example: conan-proxy inject drop the next three appends to n2`;

export function addLiveCommands(program: Command, host: Host): void {
  const liveCommand = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .option('--out <dir>', 'the run folder of the cluster that is meant, if several are up')
      .option(...JSON_FLAG);

  clusterCommand(program, 'up', 'start the cluster behind the proxy, and trace it until Ctrl-C')
    .option(...FAULTS_FLAG)
    .addOption(new TimeOption('--duration <time>', 'stop after this long, such as 30s'))
    .option('--file-layer', 'let later injections cut the power and wait for file operations')
    .option(
      '--control-port <port>',
      'serve the control API on this port of 127.0.0.1 too, with a token; 0 picks a free one',
      parserOf(integer(0, 65_535)),
    )
    .action((flags: Flags<UpOptions>) => {
      keepHeapTight();
      return withTerminal(host, flags, up);
    });

  liveCommand('status', 'show the roles, terms, commit indexes and faults of a running `up`').action(
    (flags: Flags<LiveOptions>) => withTerminal(host, flags, status),
  );

  liveCommand('inject', 'start a fault in a running `up`')
    .argument('[rule...]', 'one step in words, or a sequence file')
    .option(...FAULTS_FLAG)
    .option('--repeat', 'start over after the last step, until it is healed')
    .addHelpText('after', RULE_HELP)
    .action((words: string[], flags: Flags<InjectOptions>) =>
      withTerminal(host, { ...meaningOf(words, flags), ...flags }, inject),
    );

  liveCommand('heal', 'stop the injections of a running `up`, and undo their faults')
    .argument('[injection]', 'the number of one; all of them unless given', parserOf(integer(0, 1e9)))
    .action((id: number | undefined, flags: Flags<LiveOptions>) =>
      withTerminal(host, { ...flags, id }, heal),
    );

  program
    .command('down')
    .description('remove what dead runs left behind; results are kept')
    .option('--out <dir>', 'only the run with this folder, which is stopped first if it is live')
    .option(...JSON_FLAG)
    .action((flags: Flags<DownOptions>) => withTerminal(host, flags, down));
}

/** No rule is a single word with a dot or a slash in it, or ends as a sequence file does. */
function meaningOf(words: readonly string[], { faults }: InjectOptions): InjectOptions {
  const typed = words.join(' ');
  if (typed === '') return {};
  return faults === undefined && /\.(ya?ml|json)$|^\S*[./]\S*$/i.test(typed)
    ? { faults: typed }
    : { rule: typed };
}
