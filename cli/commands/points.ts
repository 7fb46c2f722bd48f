import type { Command } from 'commander';
import { points, pointsPlan } from '../../api/index.ts';
import type { PointsOptions, PointsPlan, PointsResult } from '../../api/index.ts';
import { describeNextSteps, describePoint } from '../../points/describe.ts';
import { KEY_VARIABLE } from '../../points/llm/endpoint.ts';
import { count } from '../../model/words.ts';
import { ProgressLine } from '../../report/text/progress-line.ts';
import { printable, Terminal } from '../../report/terminal.ts';
import { asCount, asDuration, asRepeated } from '../arguments.ts';
import type { Host } from '../command.ts';

interface Flags extends Omit<PointsOptions, 'dir'> {
  readonly timeout?: number;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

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
    .option('--timeout <time>', 'ask again if an answer takes longer (default: 10m)', asDuration)
    .option('--dry-run', 'list the files that would be read, and send nothing')
    .option('--json', 'print JSON Lines on stdout')
    .action((dir: string, flags: Flags) => runPoints(dir, flags, host));
}

async function runPoints(dir: string, flags: Flags, { signal, onVerdict }: Host): Promise<void> {
  const progress = new ProgressLine(process.stderr);
  const { logger } = new Terminal(false, process.stdout, progress);
  const options = { ...flags, dir, timeoutMs: flags.timeout, logger, signal };
  if (flags.dryRun) return printPlan(await pointsPlan(options), flags);

  const result = await points({
    ...options,
    onProgress: ({ done, total, found }) => progress.show(`${done} of ${total} | ${count(found, 'point')}`),
  }).finally(() => progress.end());
  for (const point of result.points) print(point, describePoint(point), flags);
  for (const { file, line, function: name, why } of result.unanswered) {
    logger.warn(`${file}:${line}: ${name} was not examined: ${why}`);
  }
  logger.info(describeCounts(result));
  for (const step of describeNextSteps(dir, result.points, result.override, result.patch)) logger.info(step);
  if (result.unanswered.length > 0) onVerdict('unknown');
}

function print(record: object, lines: readonly string[], { json }: Flags): void {
  process.stdout.write(`${json ? JSON.stringify(record) : printable(lines.join('\n'))}\n`);
}

function printPlan({ files, leftOut }: PointsPlan, flags: Flags): void {
  for (const { path, why } of leftOut) {
    print({ file: path, leftOut: why }, [`${path}: left out: ${why}`], flags);
  }
  for (const { path, functions, questions } of files) {
    const line = `${path}: ${count(functions, 'function')}, ${count(questions, 'question')}`;
    print({ file: path, functions, questions }, [line], flags);
  }
}

function describeCounts({ points: found, asked, cached, discarded, unanswered }: PointsResult): string {
  return [
    `${count(found.length, 'point')} from ${count(asked + cached, 'answer')}, ${cached} of them cached`,
    ...(discarded > 0 ? [`${count(discarded, 'invalid or repeated item')} discarded`] : []),
    ...(unanswered.length > 0
      ? [`${count(unanswered.length, 'question')} unanswered, which the next run asks again`]
      : []),
  ].join('; ');
}
