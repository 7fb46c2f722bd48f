/** What a member does to its data files: how a step matches that. */
import picomatch from 'picomatch';
import { scalar } from '../parsing/schemas.ts';
import type { NodeReference } from './node-reference.ts';

export const FILE_OPERATIONS = ['write', 'sync', 'rename', 'unlink'] as const;

export type FileOperation = (typeof FILE_OPERATIONS)[number];

/** Before the operation has any effect, and after it has but before the member hears so. */
export type FilePoint = `${'before' | 'after'}-file-${FileOperation}`;

export const FILE_POINTS = FILE_OPERATIONS.flatMap((operation): FilePoint[] => [
  `before-file-${operation}`,
  `after-file-${operation}`,
]);

export interface FileEvent {
  readonly node: string;
  readonly at: FilePoint;
  /** Absolute, as the member sees it. A rename has two: the old and the new. */
  readonly paths: readonly string[];
}

export interface FileActivity {
  readonly node: string;
  readonly operation: FileOperation;
  /** A glob for the file and those like it in any member and any run, such as `wal/*.wal`. */
  readonly pattern: string;
}

export interface FileMatch {
  readonly at: FilePoint;
  /** A glob. Unless it starts with `/`, it matches the end of a path. Any path if absent. */
  readonly path?: string;
}

export interface FileTrigger extends FileMatch {
  readonly kind: 'file';
  /** Any if absent. */
  readonly node?: NodeReference;
  /** Keeps the node whose file it was. */
  readonly as?: string;
}

export const glob = scalar('a path', (typed) => typed || undefined);

export function isFilePoint(at: string): at is FilePoint {
  return FILE_POINTS.some((point) => point === at);
}

/** The state-change point for an activity, such as `file-sync wal/*.wal`. */
export function pointOf({ operation, pattern }: Omit<FileActivity, 'node'>): string {
  return `file-${operation} ${pattern}`;
}

/** The reverse of `pointOf`. Gives nothing for any other point. */
export function activityAt(point: string): Omit<FileActivity, 'node'> | undefined {
  const prefixOf = (operation: FileOperation): string => pointOf({ operation, pattern: '' });
  const operation = FILE_OPERATIONS.find((each) => point.startsWith(prefixOf(each)));
  return operation && { operation, pattern: point.slice(prefixOf(operation).length) };
}

/** Tests absolute paths against the `path` of a `FileMatch`. */
export function pathMatcher(glob = '**'): (path: string) => boolean {
  const isMatch = picomatch(glob.startsWith('/') ? glob.slice(1) : `**/${glob}`, { dot: true });
  return (path) => isMatch(path.slice(1));
}

export function fileMatcher({ at, path }: FileMatch): (event: Omit<FileEvent, 'node'>) => boolean {
  const isMatch = pathMatcher(path);
  return (event) => event.at === at && event.paths.some(isMatch);
}
