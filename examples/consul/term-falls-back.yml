# Found by the fuzzer on Consul 1.7.3. A follower that wakes from a pause stands for term 5, and then goes back
# to term 4 and follows its leader. It is a narrow race, so most replays pass; docs/design/defects.md has the cause.
version: 1
compose:
  - cluster.yml
runtime: local
workload: stale-reads
seed: 1759969454
seen:
  - oracle: cluster-status
    check: stale-term-accepted
    summary: n3 accepted AppendEntries of term 4 from n2 after it had shown term 5
    model: network
steps:
  - when: { at: before-leader-send, message: heartbeat }
    inject: [{ delay: 1802ms }]
  - when: { at: before-follower-send, message: heartbeat-reply }
    times: 2
    inject: [{ restart: { node: leader } }]
  - when: { at: before-leader-send, message: heartbeat }
    times: 2
    inject: [{ bandwidth: { node: follower-2, direction: both, rate: 10kB/s, for: 2594ms } }]
  - when: { at: after-leader-send, message: append }
    times: 2
    inject: [{ pause: { node: leader, for: 2217ms } }]
  - when: { at: after-leader-send, message: append }
    inject: [{ pause: { node: follower-2, for: 2220ms } }]
