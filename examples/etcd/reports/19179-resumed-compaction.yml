# etcd#19179, in 3.5.17 and fixed in 3.5.18: a watch misses a delete after a crash during a compaction at that revision.
# Only the key's tombstone is left, which a restart does not index. So the resumed compaction removes that too.
#
#   ETCD=/path/to/etcd-3.5.17 conan-proxy replay examples/etcd/reports/19179-resumed-compaction.yml --runtime local --times 10
version: 1
compose: [../one-member.yml, small-batches.yml]
workload: none
seen:
  - oracle: inconsistency
    check: watch-gap
    summary: a watch from the revision of a compaction lacks the delete there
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
  - when: { after: 0s }
    inject: [{ watch: { node: n1, wait: true } }]
