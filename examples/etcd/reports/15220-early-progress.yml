# etcd#15220, in 3.5.7 and fixed in 3.5.8: a progress notification overtakes the changes that it covers.
# The member answers a request for progress at once, while a watch from the past still waits to be served.
#
#   ETCD=/path/to/etcd-3.5.7 conan-proxy replay examples/etcd/reports/15220-early-progress.yml --runtime local --times 10
version: 1
compose: ../one-member.yml
workload: none
seen:
  - oracle: inconsistency
    check: watch-progress
    summary: a watch is told of a revision before it is given that change
    model: network
steps:
  - when: { after: 0s }
    inject: [{ write: { node: n1, wait: true } }]
  # Such watches are served every 100 ms, which may come before the first request.
  - when: { after: 0s }
    times: 3
    inject: [{ watch: { node: n1, wait: true } }]
