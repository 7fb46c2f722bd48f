# Found by the fuzzer on rqlite 8.17.0: hashicorp/raft#612. A follower rejects one pipelined append, and its leader
# never sends it another. It is a race in the leader; docs/design/defects.md has the cause.
version: 1
compose:
  - cluster.yml
runtime: local
workload: kv+stale-reads+transactions
seed: 756604033
seen:
  - oracle: inconsistency
    check: replica-behind
    summary: n2 had not caught up 20 s after healing
    model: forged
steps:
  - when: { at: before-follower-receive, message: append }
    times: 2
    inject: [{ term: { add: -1 } }]
