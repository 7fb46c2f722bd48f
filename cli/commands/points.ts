import type { Command } from 'commander';
import { points, pointsPlan } from '../../api/index.ts';
import type { PointsOptions, PointsPlan, PointsResult, Verdict } from '../../api/index.ts';
import { describeNextSteps, describePoint } from '../../points/describe.ts';
import { KEY_VARIABLE } from '../../points/llm/endpoint.ts';
import { count, present } from '../../model/words.ts';
import type { Terminal } from '../../report/terminal.ts';
import { asCount, asRepeated, TimeOption } from '../arguments.ts';
import { JSON_FLAG, withTerminal, type Flags, type Host } from '../command.ts';

type PointsFlags = Flags<PointsOptions> & { dryRun?: boolean };

export function addPointsCommand(program: Command, host: Host): void {
  program
    .command('points <dir>')
    .description('find the state-change points in Go, C, C++, Java or Rust source, with a language model')
    .option(
      '--endpoint <url>',
      `an OpenAI-compatible API, which is sent the source; its key is read from ${KEY_VARIABLE}`,
    )
    .option('--model <name>', "one of the endpoint's models")
    .option('--only <pattern>', 'read only these files, as in .gitignore; repeat it for more', asRepeated)
    .option(
      '--exclude <pattern>',
      'leave these out too, or with ! bring them back; repeat it for more',
      asRepeated,
    )
    .option('--out <dir>', 'where the proposals and the cached answers go (default: conan-points)')
    .option('--jobs <n>', 'ask this many questions at once (default: 1)', asCount)
    .addOption(new TimeOption('--timeout <time>', 'ask again if an answer takes longer (default: 10m)'))
    .option('--dry-run', 'list the files that would be read, and send nothing')
    .option(...JSON_FLAG)
    .action((dir: string, flags: PointsFlags) =>
      withTerminal(host, { ...flags, dir }, flags.dryRun ? printPlan : printPoints),
    );
}

async function printPoints(options: PointsOptions, terminal: Terminal): Promise<{ verdict: Verdict }> {
  const { logger, progress } = terminal;
  const result = await points({
    ...options,
    onProgress: ({ done, total, found }) => progress.show(`${done} of ${total} | ${count(found, 'point')}`),
  });
  progress.end();
  for (const point of result.points) terminal.print(point, () => describePoint(point));
  for (const { file, line, function: name, why } of result.unanswered) {
    logger.warn(`${file}:${line}: ${name} was not examined: ${why}`);
  }
  logger.info(describeCounts(result));
  for (const step of describeNextSteps(options.dir, result.points, result.override, result.patch)) {
    logger.info(step);
  }
  return { verdict: result.unanswered.length > 0 ? 'unknown' : 'pass' };
}

async function printPlan(options: PointsOptions, terminal: Terminal): Promise<PointsPlan> {
  const plan = await pointsPlan(options);
  for (const { path, why } of plan.leftOut) {
    terminal.print({ file: path, leftOut: why }, () => [`${path}: left out: ${why}`]);
  }
  for (const { path, functions, questions } of plan.files) {
    const line = `${path}: ${count(functions, 'function')}, ${count(questions, 'question')}`;
    terminal.print({ file: path, functions, questions }, () => [line]);
  }
  return plan;
}

function describeCounts({ points: found, asked, cached, discarded, unanswered }: PointsResult): string {
  return present([
    `${count(found.length, 'point')} from ${count(asked + cached, 'answer')}, ${cached} of them cached`,
    discarded > 0 && `${count(discarded, 'invalid or repeated item')} discarded`,
    unanswered.length > 0 &&
      `${count(unanswered.length, 'question')} unanswered, which the next run asks again`,
  ]).join('; ');
}
