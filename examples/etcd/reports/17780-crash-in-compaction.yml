# etcd#17780, in 3.5.13 and fixed in 3.5.14: the revision falls after a crash during a compaction.
# The newest revision is a delete. The compaction has removed it, but has not yet recorded how far it went.
#
#   ETCD=/path/to/etcd-3.5.13 conan-proxy replay examples/etcd/reports/17780-crash-in-compaction.yml --runtime local --times 10
version: 1
compose: [../one-member.yml, small-batches.yml]
workload: none
seen:
  - oracle: inconsistency
    check: revision-fell
    summary: a write has a lower revision than an earlier delete
    model: network
steps:
  - when: { after: 0s }
    inject: [{ write: { node: n1, wait: true } }]
  - when: { after: 0s }
    inject: [{ erase: { node: n1, wait: true } }]

  # A commit syncs twice. The first commit schedules the compaction, and the second ends its first batch.
  - when: { after: 500ms }
    inject: [{ compact: { node: n1 } }]
  - when: { at: after-file-sync, path: snap/db }
    times: 3
    inject: []
  - when: { at: after-file-sync, path: snap/db }
    inject: [{ restart: { node: n1 } }]

  - when: { after: 3s }
    inject: [{ write: { node: n1, wait: true } }]
