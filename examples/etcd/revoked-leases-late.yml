# The defect of revoked-leases.yml in a form that its fix misses: etcd 3.7.4 loses the keys too.
# The fix asks the peers who leads only if Raft's clock has just stood still. A leader that has woken up, and has not
# yet heard of its successor, ticks again and skips that check.
#
#   ETCD=etcd-current conan-proxy replay examples/etcd/revoked-leases-late.yml --runtime local --times 10
version: 1
compose: three-members.yml
workload: leases
steps:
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
