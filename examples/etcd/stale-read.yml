# etcd#20418: a linearizable read returns an overwritten value, with no fault beyond slow links and a paused process.
# A follower retries a slow read under the same id. The old leader takes acknowledgements of the first try for proof
# that it still leads, and answers every read that waits before the retry.
#
#   conan-proxy replay examples/etcd/stale-read.yml --times 10
version: 1
compose: three-members.yml
workload: none
seen:
  - oracle: inconsistency
    check: linearizability
    summary: a read on the deposed leader returns an overwritten value
    model: network
steps:
  - when: { after: 0s }
    inject: [{ write: { node: leader, wait: true } }]

  # The follower's request and its retry both wait on the way to the leader.
  - when: { after: 0s }
    inject: [{ hold: { name: slow, from: follower-1, to: leader } }, { read: { node: follower-1 } }]
  - when: { at: after-follower-send, message: read-index, from: follower-1 }
    inject: []
  - when: { at: after-follower-send, message: read-index, from: follower-1 }
    inject: [{ release: { hold: slow, through: read-index } }]

  # The other follower confirms the first try. This one's confirmation queues up behind its retry.
  - when: { at: after-follower-receive, message: read-index-reply }
    inject: []
  - when: { at: after-follower-send, message: heartbeat-reply, from: follower-1 }
    inject: []

  # The leader sleeps through an election and a write, and hears nothing of either.
  - when: { after: 20ms }
    inject: [{ hold: { name: news, to: leader } }, { pause: { node: leader, as: old } }]
  - when: { event: leader, as: new }
    inject: [{ write: { node: new, wait: true } }]
  - when: { after: 0s }
    inject: [{ resume: { node: old } }, { read: { node: old } }]
  - when: { after: 200ms }
    inject: [{ release: slow }]
  - when: { after: 200ms }
    inject: [{ release: news }]
