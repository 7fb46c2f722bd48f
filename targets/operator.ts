/** What a system's own tools for administration would ask of a member. */

/** Talks to one member. A request that was turned down rejects with `Refused`; after any other error nobody knows. */
export interface Operator {
  /** Whether a request could leave at once. If not, it starts connecting. */
  isConnected(): boolean;
  /** Asked of the leader. Without `heir`, any other voter will do. */
  transferLeadership?(heir?: string): Promise<void>;
  snapshot?(): Promise<void>;
  compact?(): Promise<void>;
  defragment?(): Promise<void>;
  /** Rejects the requests that are still open. */
  close(): void;
}
