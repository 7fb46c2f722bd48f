# Three members of the small store in this folder. First build the image as the Dockerfile says,
# or for the local runtime run `go install .` here.
x-conan:
  plugin: ./plugin.mjs
  points:
    # The store reports these with the Go client.
    command-in-doubt: 2
    key-created: 0.1
    peer-dialled: 0.5
    state-restored: 5
    # The library logs this one already.
    lost-quorum: { weight: 5, log: 'failed to contact quorum of nodes' }

x-member: &member
  image: ${RAFT_KV_IMAGE:-raft-kv}

services:
  n1: { <<: *member, command: 'raft-kv -name n1 -members n1,n2,n3' }
  n2: { <<: *member, command: 'raft-kv -name n2 -members n1,n2,n3' }
  n3: { <<: *member, command: 'raft-kv -name n3 -members n1,n2,n3' }
