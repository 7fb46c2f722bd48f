# etcd#17529, in 3.5.12 and fixed in 3.5.13: a watch on a starved stream loses changes.
# The watches of a stream share a queue of 128 responses. One that cannot be told of a compaction, because that queue is
# full, is taken to be up to date.
#
#   ETCD=/path/to/etcd-3.5.12 conan-proxy replay examples/etcd/reports/17529-starved-stream.yml --runtime local --times 10
version: 1
compose: ../one-member.yml
workload: none
seen:
  - oracle: inconsistency
    check: watch-gap
    summary: a watch skips what was compacted, and is not told
    model: network
steps:
  - when: { after: 0s }
    times: 3
    inject: [{ write: { node: n1, wait: true } }]
  - when: { after: 0s }
    inject: [{ compact: { node: n1 } }]
  - when: { after: 200ms }
    inject: [{ watch: { node: n1, watches: 500 } }]
  # A later change shows the gap.
  - when: { after: 600ms }
    inject: [{ write: { node: n1, wait: true } }]
    linger: 600ms
