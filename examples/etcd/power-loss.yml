# Cuts the power of all members at once, twice, each just after a follower has acknowledged an append.
# etcd passes. With no-fsync.yml it loses writes that it had acknowledged.
#
#   conan-proxy replay examples/etcd/power-loss.yml --runtime local --times 50
#   conan-proxy replay examples/etcd/power-loss.yml --runtime local \
#     --compose examples/etcd/three-members.yml --compose examples/etcd/no-fsync.yml
version: 1
compose: three-members.yml
steps:
  - when: { after: 500ms }
    inject: []
  - when: { at: after-follower-send, message: append-reply }
    inject: [{ power-loss: { node: all, for: 100ms } }]
  - when: { event: leader }
    inject: []
    linger: 500ms
  - when: { at: after-follower-send, message: append-reply }
    inject: [{ power-loss: { node: all, for: 100ms, loses: some } }]
