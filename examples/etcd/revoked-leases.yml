# etcd#15247: keys vanish while their leases are being renewed, with no fault beyond slow links and a paused process.
# A leader that wakes from a long pause finds that its leases have run out. It asks for them to be revoked, and its
# successor, which has been renewing them, obliges.
#
# etcd 3.7.4 often fails this too. Its fix (ensureLeadership) asks the peers who leads only if Raft has not ticked for
# three heartbeats, as when a disk stalls. In a process that wakes up, the next tick races with that check.
#
#   conan-proxy replay examples/etcd/revoked-leases.yml --times 10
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
