# What the fix of etcd#15247 leaves open, in 3.7.4 too: keys vanish while their leases are being renewed.
# A leader that wakes from a pause finds that its leases have run out. It asks for them to be revoked, and its
# successor, which has been renewing them, obliges. docs/design/defects.md has the cause.
#
#   ETCD=etcd-current conan-proxy replay examples/etcd/leases-after-pause.yml --runtime local --times 10
version: 1
compose: three-members.yml
workload: leases
steps:
  # The pause outlasts the workload's longest lease.
  - when: { after: 0s }
    inject: [{ hold: { to: leader } }, { pause: { node: leader, as: old } }]
  - when: { after: 6s }
    inject: [{ resume: { node: old } }]

  # It looks for expired leases twice a second, and must do so before it learns that it is deposed.
  - when: { after: 700ms }
    inject: [release]

  # Its first 16 requests die with its log. The others wait until those time out, and then go to the new leader.
  - when: { after: 7s }
    inject: []
