/**
 * The paper's two categories, a change of a consensus property and an error of the mechanism, in more detail.
 * Points that every write reaches have a low weight, or they would dominate a round's fitness.
 */
export const KINDS = {
  role: { weight: 3, meaning: "the node's role or its known leader changes" },
  term: { weight: 2, meaning: 'the term, epoch, view or ballot changes' },
  vote: { weight: 1, meaning: 'an election starts, or a vote is cast or counted' },
  log: { weight: 0.1, meaning: 'the replicated log is appended to, truncated or compacted' },
  commit: { weight: 0.1, meaning: 'the commit or applied position moves' },
  snapshot: { weight: 5, meaning: 'a snapshot is taken, sent or installed' },
  membership: { weight: 3, meaning: 'the set of members changes' },
  timeout: { weight: 2, meaning: 'a timer of the protocol has expired' },
  error: { weight: 1, meaning: "a peer's request is rejected, or a step of the protocol has failed" },
} as const;

export type Kind = keyof typeof KINDS;

export const KIND_NAMES = Object.keys(KINDS) as Kind[];
