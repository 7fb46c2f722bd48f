# etcd#15247: keys vanish while their leases are being renewed, with no fault beyond slow links and a paused process.
# A leader that wakes from a long pause finds that its leases have run out. It asks for them to be revoked, and its
# successor, which has been renewing them, obliges.
#
#   conan-proxy replay examples/etcd/revoked-leases.yml --times 10
version: 1
compose: three-members.yml
workload: leases
steps:
  # After this many appends the workload holds its leases, and the pause outlasts the longest of them.
  - when: { at: after-leader-send, message: append, to: follower-1 }
    times: 80
    inject: []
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
