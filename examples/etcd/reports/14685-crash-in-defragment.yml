# etcd#14685, in 3.5.5 and fixed in 3.5.6: a member applies writes twice after a crash during defragmentation.
# Defragmenting begins with a commit that saves the latest writes, but not how far the log has been applied.
#
#   ETCD=/path/to/etcd-3.5.5 conan-proxy replay examples/etcd/reports/14685-crash-in-defragment.yml --runtime local --times 10
version: 1
compose: ../three-members.yml
workload: kv
seen:
  - oracle: inconsistency
    check: revisions-differ
    summary: the member's revision is ahead of the others'
    model: network
steps:
  - when: { after: 1s }
    inject: [{ defragment: { node: follower-1 } }]
  - when: { at: before-file-rename, node: follower-1, path: snap/db }
    inject: [{ restart: { node: follower-1 } }]
