# Three members of the small store in this folder. First build the image as the Dockerfile says,
# or for the local runtime run `go install .` here.
#   RAFT_KV_TRANSPORT   tcp (the default) or grpc
#   RAFT_KV_BUG         stale-read or early-ack; none by default
services:
  n1:
    image: &image ${RAFT_KV_IMAGE:-raft-kv}
    command: raft-kv -name n1 -members n1,n2,n3 -transport=${RAFT_KV_TRANSPORT:-tcp} -bug=${RAFT_KV_BUG:-}
    volumes: ['data1:/data']
  n2:
    image: *image
    command: raft-kv -name n2 -members n1,n2,n3 -transport=${RAFT_KV_TRANSPORT:-tcp} -bug=${RAFT_KV_BUG:-}
    volumes: ['data2:/data']
  n3:
    image: *image
    command: raft-kv -name n3 -members n1,n2,n3 -transport=${RAFT_KV_TRANSPORT:-tcp} -bug=${RAFT_KV_BUG:-}
    volumes: ['data3:/data']

volumes:
  data1:
  data2:
  data3:
