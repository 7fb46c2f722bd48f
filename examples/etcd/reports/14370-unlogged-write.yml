# etcd#14370, in 3.5.4 and fixed in 3.5.5: a cluster of one member loses an acknowledged write in a crash.
# With no peer to wait for, the member applies and answers a write while it is still saving it to its log.
#
#   ETCD=/path/to/etcd-3.5.4 conan-proxy replay examples/etcd/reports/14370-unlogged-write.yml --runtime local --times 10
version: 1
compose: ../one-member.yml
workload: none
seen:
  - oracle: inconsistency
    check: lost-write
    summary: an acknowledged write is gone after a restart
    model: network
steps:
  - when: { after: 500ms }
    inject: [{ write: { node: n1 } }]
  # The crash comes before the store's own commit, which is made every 100 ms.
  - when: { at: before-file-write, path: 'wal/*.wal' }
    inject: [{ delay: 1s }]
  - when: { after: 10ms }
    inject: [{ restart: { node: n1 } }]
