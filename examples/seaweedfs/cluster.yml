# SeaweedFS's masters, which run hashicorp/raft over gRPC, and one volume server.
x-conan:
  commands:
    service: volumes
    # The masters agree on the number of each new volume.
    ready: &grow busybox wget -qO- 'm1:9333/vol/grow?count=1'
    workload: *grow
    check: >-
      for m in m1 m2 m3; do busybox wget -qO- $$m:9333/cluster/status | grep -o '"MaxVolumeId":[0-9]*' || echo $$m; done
      | sort -u | wc -l | grep -x 1

x-weed: &weed
  image: ${SEAWEEDFS_IMAGE:-chrislusf/seaweedfs:4.18}
  entrypoint: weed

services:
  m1:
    {
      <<: *weed,
      command: 'master -ip=m1 -mdir=/data -raftHashicorp -electionTimeout=1s -peers=m1:9333,m2:9333,m3:9333',
    }
  m2:
    {
      <<: *weed,
      command: 'master -ip=m2 -mdir=/data -raftHashicorp -electionTimeout=1s -peers=m1:9333,m2:9333,m3:9333',
    }
  m3:
    {
      <<: *weed,
      command: 'master -ip=m3 -mdir=/data -raftHashicorp -electionTimeout=1s -peers=m1:9333,m2:9333,m3:9333',
    }
  volumes: { <<: *weed, command: 'volume -ip=volumes -dir=/tmp -max=10000 -master=m1:9333,m2:9333,m3:9333' }
