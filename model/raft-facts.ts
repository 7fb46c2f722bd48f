/** A place in the log. Like every uint64 in the trace, both are decimal strings. */
export interface LogPosition {
  readonly index: string;
  readonly term: string;
}

/**
 * What a message means to Raft, in words that hold for every protocol. A codec gives only those facts of which it
 * is sure, and a safety rule that needs another one leaves the message alone.
 */
export interface RaftFacts {
  /** On an append: its sender's commit index. */
  readonly commit?: string;
  /** On an append, the entry before its first. On a snapshot, the last entry that it covers. */
  readonly base?: LogPosition;
  /** Set where the sender's messages may come onto one connection in another order than it made them in. */
  readonly isUnordered?: true;
  /** On a request and on its reply, where the transport pairs them: a number that no other pair on the connection has. */
  readonly turn?: number;
  /** On a reply that grants or accepts a request: the one of its `turn`, or else one of the reply's own term. */
  readonly accepts?: true;
  /** On an accepting reply with no `turn`: the last index that it acknowledges. */
  readonly matched?: string;
}
