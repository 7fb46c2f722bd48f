# rqlite#1629. The leader's answer to a forwarded INSERT is lost, and the follower sends the INSERT again.
version: 1
compose: [cluster.yml]
workload: inserts
seed: 1
seen:
  - oracle: inconsistency
    check: duplicate-insert
    summary: 1 value(s) were inserted more than once by a single request
    model: network
steps:
  - when: { at: after-leader-send, message: proposal-reply }
    inject: [drop]
