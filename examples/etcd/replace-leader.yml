# Removes the leader under load, brings it back as a learner, promotes it, and hands the lead back to it.
#
#   ETCD=etcd-current conan-proxy replay examples/etcd/replace-leader.yml --runtime local
version: 1
compose: three-members.yml
steps:
  - when: { after: 0s }
    inject: [{ remove-member: { node: leader, as: old, wait: true } }]
  - when: { after: 200ms }
    inject: [{ add-member: { node: old, learner: true, wait: true } }]
  - when: { after: 200ms }
    inject: [{ promote-member: { node: old, wait: true } }]
  - when: { after: 200ms }
    inject: [{ transfer-leadership: { node: old } }]
