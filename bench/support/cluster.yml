# The two members that etcd-peers.ts plays. Each service only keeps a network open for it.
x-conan: { system: etcd, members: [leader, follower] }

services:
  leader:
    image: busybox
    command: sleep infinity
  follower:
    image: busybox
    command: sleep infinity
