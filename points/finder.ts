/** Asks the model about every excerpt, or takes its answer from the cache. */
import { forward } from '../model/abort.ts';
import { readAnswer, type ClaimedPoint } from './llm/answer.ts';
import type { ChatEndpoint } from './llm/endpoint.ts';
import { halvesOf, type Excerpt } from './source/excerpts.ts';
import type { OutFolder } from './out-folder.ts';
import { questionAbout } from './llm/question.ts';

export interface Progress {
  /** Functions, or parts of long ones. */
  readonly done: number;
  readonly total: number;
  readonly found: number;
}

export interface UnansweredExcerpt {
  readonly file: string;
  readonly line: number;
  readonly function: string;
  readonly why: string;
}

export class PointFinder {
  readonly claims: ClaimedPoint[] = [];
  readonly unanswered: UnansweredExcerpt[] = [];
  readonly counts = { asked: 0, cached: 0, discarded: 0 };

  constructor(
    private readonly endpoint: ChatEndpoint,
    private readonly folder: OutFolder,
    private readonly onProgress?: (progress: Progress) => void,
  ) {}

  /** The first failure stops all the jobs, and is thrown. */
  async run(excerpts: readonly Excerpt[], jobs: number, signal?: AbortSignal): Promise<void> {
    const stop = new AbortController();
    const unlink = signal && forward(signal, stop);
    const queue = excerpts.values();
    let done = 0;
    const report = (): void => this.onProgress?.({ done, total: excerpts.length, found: this.claims.length });
    const work = async (): Promise<void> => {
      for (const excerpt of queue) {
        await this.#examine(excerpt, stop.signal);
        done++;
        report();
      }
    };
    report();
    const workers = Array.from({ length: Math.min(jobs, excerpts.length) }, work);
    await Promise.all(workers.map((worker) => worker.catch((error: unknown) => stop.abort(error))));
    unlink?.();
    stop.signal.throwIfAborted();
  }

  async #examine(excerpt: Excerpt, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const question = questionAbout(excerpt);
    const request = { address: this.endpoint.address, model: this.endpoint.model, question };
    const cached = this.folder.recall(request);
    const reply = cached ?? (await this.endpoint.ask(question, signal));
    this.counts[cached ? 'cached' : 'asked']++;

    if (reply === 'too-long') {
      const halves = halvesOf(excerpt);
      if (!halves) return this.#giveUp(excerpt, "even one statement does not fit the model's context");
      if (!cached) this.folder.remember(request, reply);
      for (const half of halves) await this.#examine(half, signal);
      return;
    }
    const answer = readAnswer(reply.text, excerpt);
    if (!answer) return this.#giveUp(excerpt, 'the answer holds no list of points');
    if (!cached) this.folder.remember(request, reply);
    this.claims.push(...answer.claims);
    this.counts.discarded += answer.discarded;
  }

  /** Nothing is cached, so the next run asks again. */
  #giveUp({ file, within, statements }: Excerpt, why: string): void {
    this.unanswered.push({
      file: file.path,
      line: statements[0]?.line ?? within.firstLine,
      function: within.name,
      why,
    });
  }
}
