/**
 * What a runtime can do to a member's processes. Its data stays, and no exit that these cause is a crash.
 *
 *     kill        as a power cut would
 *     shut-down   with the service's stop signal, and a kill after its grace period
 *     revive      starts it again
 *     pause       freezes them all, until `resume`
 */
export type NodeOperation = 'kill' | 'shut-down' | 'revive' | 'pause' | 'resume';

export interface OperationResult {
  /**
   * None if the member was in no state for the operation, which is no error. `kill` and `revive` count its command
   * alone: listing the others first would make a kill miss its moment.
   */
  readonly processes: number;
  /** After `shut-down`. */
  readonly exitCode?: number;
}
