# A follower that loses power just after it has taken a snapshot comes back with its old data, and holds it for current.
# docs/design/defects.md has the report.
#
#   ETCD=etcd-current conan-proxy replay examples/etcd/defects/snapshot-undone.yml --runtime local --times 10
version: 1
compose: [../three-members.yml, ../snapshots.yml]
workload: none
seen:
  - oracle: inconsistency
    check: lost-write
    summary: an acknowledged write was lost on 1 of 1 keys
    model: network
steps:
  # The leader compacts its log while a follower is away.
  - when: { after: 0s }
    inject:
      - kill: { node: follower-1, as: laggard }
      - write: { node: leader, count: 600, wait: true }

  - when: { after: 0s }
    inject: [{ start: { node: laggard } }]

  # The snapshot replaces the database. The old one is then closed, and gets the snapshot's index.
  - when: { at: after-file-rename, node: laggard, path: snap/db }
    inject: []

  # Nothing has synced the rename yet.
  - when: { after: 300ms }
    inject: [{ power-loss: { node: laggard } }]
