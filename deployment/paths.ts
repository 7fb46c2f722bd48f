import { relative } from 'node:path';

export function isWithin(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}

/** The distinct paths that lie inside none of the others. */
export function outermostOf(paths: readonly string[]): string[] {
  return [...new Set(paths)].filter(
    (path) => !paths.some((other) => other !== path && isWithin(other, path)),
  );
}

export function isKernelPath(path: string): boolean {
  return /^\/(sys|proc|dev(?!\/shm\/))(\/|$)/.test(path);
}
