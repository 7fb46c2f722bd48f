import { InputError } from '../../model/errors.ts';
import { describeLeftOut } from '../../points/describe.ts';
import { ChatEndpoint } from '../../points/llm/endpoint.ts';
import { excerptsOf } from '../../points/source/excerpts.ts';
import { readSources, type LeftOut, type Sources } from '../../points/source/files.ts';
import { OutFolder } from '../../points/out-folder.ts';
import { patchOf } from '../../points/patch.ts';
import { overrideOf, propose, type ProposedPoint } from '../../points/proposals.ts';
import type { PathPatterns } from '../../points/selection.ts';
import { PointFinder, type Progress, type UnansweredExcerpt } from '../../points/finder.ts';
import { count } from '../../model/words.ts';
import type { CommonOptions } from '../options.ts';

const DEFAULT_OUT = 'conan-points';
const DEFAULT_TIMEOUT_MS = 10 * 60_000;

export interface PlanOptions extends PathPatterns, Pick<CommonOptions, 'logger' | 'signal'> {
  readonly dir: string;
}

export interface PointsOptions extends PlanOptions {
  /** The base URL of an OpenAI-compatible API, which is sent the source. Its key is read from `CONAN_API_KEY`. */
  readonly endpoint?: string;
  readonly model?: string;
  /** For the proposals and the cached answers. `conan-points` unless given. */
  readonly out?: string;
  /** How many questions may be open at once. One unless given. */
  readonly jobs?: number;
  /** For one answer. Ten minutes unless given. */
  readonly timeoutMs?: number;
  readonly onProgress?: (progress: Progress) => void;
}

export interface PointsPlan {
  readonly files: readonly {
    readonly path: string;
    readonly functions: number;
    readonly questions: number;
  }[];
  readonly leftOut: readonly LeftOut[];
}

export interface PointsResult {
  readonly points: readonly ProposedPoint[];
  /** Code about which the model said nothing usable. The next run asks again. */
  readonly unanswered: readonly UnansweredExcerpt[];
  /** Replies from the endpoint and from the cache, and the items in them that were not valid. */
  readonly asked: number;
  readonly cached: number;
  readonly discarded: number;
  /** The files that were written. */
  readonly override?: string;
  readonly patch?: string;
}

async function read(options: PlanOptions): Promise<Sources> {
  const sources = await readSources(options.dir, options, options.signal);
  for (const { path, unparsedLines } of sources.files.filter((file) => file.unparsedLines.length > 0)) {
    options.logger?.warn(
      `${path}: cannot parse the code at line ${unparsedLines.join(', ')}; a function there may be missed`,
    );
  }
  return sources;
}

/** Says what `points` would send, and sends nothing. */
export async function pointsPlan(options: PlanOptions): Promise<PointsPlan> {
  const { files, leftOut } = await read(options);
  return {
    files: files.map((file) => ({
      path: file.path,
      functions: file.functions.length,
      questions: excerptsOf(file).length,
    })),
    leftOut,
  };
}

function endpointOf(options: PointsOptions): ChatEndpoint {
  const { endpoint, model, timeoutMs = DEFAULT_TIMEOUT_MS, logger } = options;
  if (!endpoint) {
    throw new InputError(
      'name a model server with --endpoint, such as http://127.0.0.1:8080/v1; there is no default, since it is sent the source. --dry-run lists the files',
    );
  }
  if (!model) throw new InputError("name one of the endpoint's models with --model");
  if (timeoutMs < 1) throw new InputError('--timeout must be at least 1ms');
  return new ChatEndpoint({ endpoint, model, timeoutMs, logger });
}

/** Finds the state-change points in a folder of source, which it never changes. */
export async function points(options: PointsOptions): Promise<PointsResult> {
  const { dir, logger } = options;
  const endpoint = endpointOf(options);
  const { files, leftOut } = await read(options);
  if (leftOut.length > 0) logger?.info(describeLeftOut(leftOut));
  const excerpts = files.flatMap(excerptsOf);
  if (excerpts.length === 0) {
    throw new InputError(`${dir}: found no Go, C, C++, Java or Rust function to ask about`);
  }

  const folder = new OutFolder(options.out ?? DEFAULT_OUT);
  const finder = new PointFinder(endpoint, folder, options.onProgress);
  logger?.info(
    `${count(excerpts.length, 'question')} about ${count(files.length, 'file')} for ${endpoint.model} at ${endpoint.address}`,
  );
  await finder.run(excerpts, options.jobs ?? 1, options.signal).catch((error: unknown) => {
    if (finder.counts.asked > 0) {
      logger?.info(`the answers so far are in ${folder.path}; run the same command to go on`);
    }
    throw error;
  });

  const proposals = propose(finder.claims, files);
  const found = proposals.map(({ point }) => point);
  return {
    points: found,
    unanswered: finder.unanswered,
    ...finder.counts,
    override: folder.write('points.compose.yml', overrideOf(found)),
    patch: folder.write('points.patch', patchOf(proposals)),
  };
}
