# etcd#18089, in 3.5.12 and fixed in 3.5.16: a watch misses a delete at the revision of a compaction.
# That revision may still be watched, but the compaction has removed its tombstone.
#
#   ETCD=/path/to/etcd-3.5.12 conan-proxy replay examples/etcd/reports/18089-compacted-delete.yml --runtime local --times 10
version: 1
compose: ../one-member.yml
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
  - when: { after: 0s }
    inject: [{ compact: { node: n1 } }]
  - when: { after: 300ms }
    inject: [{ write: { node: n1, wait: true } }]
  - when: { after: 0s }
    inject: [{ watch: { node: n1, wait: true } }]
