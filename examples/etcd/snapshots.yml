# An override for three-members.yml that makes logs short, so that a follower which lags soon needs a snapshot.
# etcd 3.4 keeps 5,000 entries whatever is set here.
#
#   conan-proxy fuzz --compose examples/etcd/three-members.yml --compose examples/etcd/snapshots.yml --workload bulk
x-short-log: &short-log
  environment:
    ETCD_SNAPSHOT_COUNT: 200
    ETCD_SNAPSHOT_CATCHUP_ENTRIES: 200

services:
  n1: *short-log
  n2: *short-log
  n3: *short-log
