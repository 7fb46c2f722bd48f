# A rolling upgrade under load, the leader last. etcd goes up only one minor release at a time, so ETCD must be the one
# before that of etcd-current. On Docker, set ETCD_IMAGE, and write an `image` in place of each `program`.
#
#   ETCD=/path/to/3.6/etcd conan-proxy replay examples/etcd/rolling-upgrade.yml --runtime local --times 5
version: 1
compose: three-members.yml
steps:
  - when: { after: 1s }
    inject: [{ graceful-restart: { node: follower-1, program: etcd-current } }]
  # A member names its role as it starts, and is given a second to catch up.
  - when: { event: became-follower, node: follower-1 }
    inject: []

  - when: { after: 1s }
    inject: [{ graceful-restart: { node: follower-2, program: etcd-current } }]
  - when: { event: became-follower, node: follower-2 }
    inject: []

  # The leader raises the cluster's version a few seconds after the last member is back.
  - when: { after: 1s }
    inject: [{ graceful-restart: { node: leader, program: etcd-current } }]
    linger: 8s
