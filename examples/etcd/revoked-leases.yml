# etcd#15247: keys vanish while their leases are being renewed, with no fault beyond a slow disk.
# The leader's Raft loop waits for its log, and the others elect a successor. Its lease timers run on, so it asks for
# every lease to be revoked, and the successor, which has been renewing them, obliges. Fixed in 3.4.31.
#
#   conan-proxy replay examples/etcd/revoked-leases.yml --times 10
version: 1
compose: three-members.yml
workload: leases
seen:
  - oracle: inconsistency
    check: early-expiry
    summary: keys vanish while their leases are kept alive
    model: network
steps:
  # The stall outlasts the workload's longest lease.
  - when: { after: 0s }
    inject: [{ disk-stall: { node: leader, for: 6s } }]
  - when: { after: 7s }
    inject: []
