# A `?consistent` read returns an overwritten value. The deposed leader takes an acknowledgement that was sent before
# the read began for proof that it still leads.
#
#   conan-proxy replay examples/consul/stale-read.yml --times 10
version: 1
compose: cluster.yml
workload: none
seen:
  - oracle: inconsistency
    check: linearizability
    summary: a consistent read on the deposed leader returns an overwritten value
    model: network
steps:
  # The pause is only there to give the leader a name.
  - when: { after: 0s }
    inject: [{ write: { node: leader, wait: true } }, { pause: { node: leader, as: old, for: 1ms } }]

  # One follower's acknowledgements pile up, and then the leader is cut off.
  - when: { after: 500ms }
    inject: [{ hold: { name: slow, from: follower-1, to: old } }]
  - when: { after: 2500ms }
    inject: [{ hold: { name: out, from: old } }, { hold: { name: in, from: follower-2, to: old } }]

  # They trickle in and keep up its lease, while the others elect a new leader.
  - when: { after: 200ms }
    times: 20
    inject: [{ release: { hold: slow, count: 1 } }]
  - when: { after: 0s }
    inject: [{ write: { node: leader, wait: true } }]
  - when: { after: 0s }
    inject: [{ read: { node: old } }]
  - when: { after: 50ms }
    inject: [{ release: { hold: slow, count: 1 } }]
  - when: { after: 200ms }
    inject: [release]
