# etcd#13766, in 3.5.2 and fixed in 3.5.3: a member skips a write after a crash under load.
# It notes an entry as applied just before it applies it, and a commit of its store can fall in between.
#
#   ETCD=/path/to/etcd-3.5.2 conan-proxy replay examples/etcd/reports/13766-crash-under-load.yml --runtime local --times 10
version: 1
compose: ../three-members.yml
workload: bulk
seen:
  - oracle: inconsistency
    check: revisions-differ
    summary: the member's revision is behind the others'
    model: network
steps:
  # A member that catches up applies entries without a break. It is killed at the end of a commit, which syncs twice.
  - when: { after: 0s }
    inject: [{ kill: { node: n3, for: 2s } }]
  - &fed {
      when: { at: after-follower-receive, message: append, to: n3, where: { entries: { above: 200 } } },
      inject: [],
    }
  - &synced { when: { at: after-file-sync, node: n3, path: snap/db }, inject: [] }
  - &killed {
      when: { at: after-file-sync, node: n3, path: snap/db },
      inject: [{ kill: { node: n3, for: 1s } }],
    }
  - *fed
  - *synced
  - *killed
  - *fed
  - *synced
  - *killed
