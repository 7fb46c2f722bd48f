import type { CommonOptions } from '../api/options.ts';
import { messageOf } from '../model/errors.ts';

export const JUNIT_FLAG = ['--junit <file>', 'also write the verdicts as JUnit XML'] as const;

type Work<Rest extends unknown[]> = (common: CommonOptions, ...rest: Rest) => Promise<object>;

/** The same command, with its events and its end written to a JUnit file if there is a path for one. */
export function withJunit<Rest extends unknown[]>(path: string | undefined, work: Work<Rest>): Work<Rest> {
  if (path === undefined) return work;
  return async (common, ...rest) => {
    // The XML library is slow to load, and most commands do not need it.
    const { JunitFile } = await import('../report/junit/file.ts');
    const file = new JunitFile(path);
    const onEvent: CommonOptions['onEvent'] = (event) => {
      common.onEvent?.(event);
      file.add(event);
    };
    const result = await work({ ...common, onEvent }, ...rest).catch((error: unknown) => {
      file.end({ verdict: 'unknown', reason: messageOf(error) });
      throw error;
    });
    file.end({ verdict: 'pass', ...result });
    return result;
  };
}
