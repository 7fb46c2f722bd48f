# etcd#15247: keys vanish while their leases are being renewed, with no fault beyond a paused process.
# A leader that wakes from a long pause finds that its leases have run out. It asks for them to be revoked, and its
# successor, which has been renewing them, obliges. See revoked-leases-late.yml for a form that current etcd still has.
#
#   conan-proxy replay examples/etcd/revoked-leases.yml --times 10
version: 1
compose: three-members.yml
workload: leases
steps:
  # The pause outlasts the workload's longest lease.
  - when: { after: 0s }
    inject: [{ pause: { node: leader, as: old } }]
  - when: { after: 4500ms }
    inject: [{ resume: { node: old } }]
  - when: { after: 2s }
    inject: []
