# Both followers are given the largest term. Each election then starts at term 0, and is refused.
version: 1
compose: [cluster.yml]
workload: kv
seed: 1
seen:
  - oracle: out-of-service
    check: no-committed-write
    summary: no member committed a write in 41 s after healing
    model: forged
  - oracle: cluster-status
    check: no-leader
    summary: no member was leader 41 s after healing
    model: forged
steps:
  - when: { at: before-follower-receive, message: append, to: follower-1 }
    inject: [{ term: { set: '18446744073709551615' } }]
  - when: { at: before-follower-receive, message: AppendEntries, to: follower-2 }
    inject: [{ term: { set: '18446744073709551615' } }]
