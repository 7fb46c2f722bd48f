# Twenty steps, of which one crashes etcd 3.4. Ask which:
#   conan-proxy shrink examples/etcd/twenty-steps.yml
version: 1
compose: cluster.yml
steps:
  - { when: { at: before-leader-send, message: append }, times: 2, inject: [drop] }
  - { when: { at: after-leader-send, message: heartbeat }, inject: [delay: 80ms] }
  - { when: { at: before-follower-send, message: append-reply }, inject: [delay: 60ms] }
  - { when: { after: 50ms }, inject: [network-delay: { node: follower-1, delay: 20ms, for: 300ms }] }
  - { when: { at: before-follower-receive, message: append }, times: 3, inject: [delay: 100ms] }
  - { when: { at: before-leader-receive, message: heartbeat-reply }, inject: [drop] }
  - { when: { at: after-follower-send, message: append-reply }, inject: [term: { add: -1 }] }
  - { when: { after: 50ms }, inject: [network-loss: { node: follower-2, percent: 10, for: 200ms }] }
  - { when: { at: after-follower-receive, message: heartbeat }, inject: [delay: 70ms] }
  - { when: { at: after-leader-send, message: append }, inject: [drop] }
  - { when: { at: before-leader-send, message: heartbeat }, times: 2, inject: [drop] }
  - { when: { at: after-leader-receive, message: append-reply }, inject: [delay: 50ms] }
  - when: { at: before-follower-receive, message: heartbeat }
    inject: [delay: 20ms, term: { set: '18446744073709551615' }]
  - { when: { at: before-follower-send, message: heartbeat-reply }, inject: [delay: 60ms] }
  - { when: { at: before-leader-send, message: append }, inject: [delay: 50ms] }
  - { when: { at: before-follower-receive, message: append }, times: 2, inject: [drop] }
  - { when: { after: 50ms }, inject: [network-delay: { node: leader, delay: 10ms, for: 200ms }] }
  - { when: { at: before-leader-receive, message: append-reply }, inject: [drop] }
  - { when: { at: after-leader-send, message: heartbeat }, inject: [delay: 90ms] }
  - { when: { at: after-follower-send, message: heartbeat-reply }, inject: [drop] }
