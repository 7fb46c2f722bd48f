# etcd#14571, in 3.5.5 and fixed in 3.5.6: a member that learns of a user from a snapshot skips that user's writes.
# Its cache of permissions is not rebuilt, so it denies what the others apply. The service needs etcdctl.
#
#   ETCD=/path/to/etcd-3.5.5 conan-proxy replay examples/etcd/reports/14571-users-by-snapshot.yml --runtime local --times 10
version: 1
compose: [../three-members.yml, passwords.yml]
workload: bulk
seen:
  - oracle: inconsistency
    check: revisions-differ
    summary: the member's revision is behind the others'
    model: network
steps:
  - when: { after: 0s }
    inject: [{ kill: { node: n3 } }]
  - when: { after: 2s }
    inject: [{ exec: { node: n1, wait: true, command: 'etcdctl user add app:example' } }]
  - when: { after: 0s }
    inject: [{ exec: { node: n1, wait: true, command: 'etcdctl role add writer' } }]
  - when: { after: 0s }
    inject:
      [{ exec: { node: n1, wait: true, command: 'etcdctl role grant-permission writer write greeting' } }]
  - when: { after: 0s }
    inject: [{ exec: { node: n1, wait: true, command: 'etcdctl user grant-role app writer' } }]
  - when: { after: 0s }
    inject: [{ exec: { node: n1, wait: true, command: 'etcdctl user add root:example' } }]
  - when: { after: 0s }
    inject: [{ exec: { node: n1, wait: true, command: 'etcdctl auth enable' } }]

  # The load takes the leader's log past all that n3 has.
  - when: { event: snapshot-saved, node: n1 }
    times: 12
    inject: []
  - when: { after: 0s }
    inject: [{ start: { node: n3 } }]
  - when: { event: snapshot-applied, node: n3 }
    inject: [{ exec: { node: n1, wait: true, command: 'etcdctl --user app:example put greeting hello' } }]
