# Three members of the small store in this folder. First `docker build -t raft-kv .` here,
# or for the local runtime `go install .`.
x-conan:
  plugin: ./plugin.mjs

x-member: &member
  image: ${RAFT_KV_IMAGE:-raft-kv}

services:
  n1: { <<: *member, command: 'raft-kv -name n1 -members n1,n2,n3' }
  n2: { <<: *member, command: 'raft-kv -name n2 -members n1,n2,n3' }
  n3: { <<: *member, command: 'raft-kv -name n3 -members n1,n2,n3' }
