# Replaces a follower under load. etcd refuses such changes until its members have been connected for 5 s.
#
#   ETCD=etcd-current conan-proxy replay examples/etcd/replace-member.yml --runtime local --times 20
version: 1
compose: three-members.yml
steps:
  - when: { after: 0s }
    inject: [{ remove-member: { node: follower-1, as: old, wait: true } }]
  - when: { after: 200ms }
    inject: [{ add-member: { node: old } }]
