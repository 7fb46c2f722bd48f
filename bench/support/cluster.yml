# The two members that etcd-peers.ts plays. No service is started.
x-conan: { system: etcd, members: [leader, follower] }

services:
  leader:
    image: etcd
    command: etcd --name leader
  follower:
    image: etcd
    command: etcd --name follower
