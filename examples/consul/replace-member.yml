# Replaces a follower under load. Most of the round is the wait until autopilot lets the new server vote.
#
#   conan-proxy replay examples/consul/replace-member.yml --runtime local --fast --times 20
version: 1
compose: cluster.yml
steps:
  - when: { after: 0s }
    inject: [{ remove-member: { node: follower-1, as: old, wait: true } }]
  - when: { after: 200ms }
    inject: [{ add-member: { node: old } }]
