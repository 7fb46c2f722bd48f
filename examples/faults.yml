# Names only classes and roles, so it runs on any system:
#   conan-proxy run --compose examples/etcd/cluster.yml --faults examples/faults.yml
version: 1
steps:
  - when: { at: before-leader-send, message: append }
    times: 3
    inject: [drop]
  - when: { at: before-follower-receive, message: heartbeat, to: follower-1 }
    inject: [{ delay: 500ms }, { term: { add: 1 } }]
  - when: { after: 2s }
    inject: [{ restart: { node: leader } }, { network-loss: { node: follower-2, percent: 30, for: 2s } }]
