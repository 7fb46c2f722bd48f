/** What `--fast` asks of every system, as far as it can be set so. */
import type { Timeouts } from '../../model/cluster.ts';
import type { Launch } from '../target.ts';

/** Any shorter, and a busy machine causes elections that no fault asked for. */
export const FAST_ELECTION_MS = 250;

/** Between two snapshots, and kept behind one. The bulk load writes more than that in a second. */
export const FAST_LOG_ENTRIES = 200;

/** For a system that looks only now and then whether a snapshot is due. */
export const FAST_SNAPSHOT_CHECK_MS = 250;

/** Changes how one member is started. A script counts as part of its command if the command names a mounted file. */
export interface LaunchEditor {
  /** Gives a flag a new value wherever it is written, and says whether it was. */
  replaceFlag(name: string, value: string): boolean;
  /** Puts arguments before or after all others that follow `command`, such as `consul agent`. Says whether that is run. */
  addArguments(command: readonly string[], place: 'first' | 'last', words: readonly string[]): boolean;
  /** For an image whose entrypoint runs the program: changes the service's `command`. */
  changeCommand(change: (command: readonly string[]) => readonly string[]): void;
  setVariable(name: string, value: string): void;
  replaceFile(path: string, text: string): void;
}

/** Shortens a member's settings and returns its new timers, or says why it cannot. Nothing is ever made longer. */
export type ShortenTimeouts = (
  launch: Launch,
  timeouts: Timeouts,
  editor: LaunchEditor,
) => Timeouts | { readonly problem: string };

/** The smaller of the two, where `written` is a number at all. */
export function atMost(most: number, written?: string | number): number {
  return Math.min(most, Number(written) || most);
}
