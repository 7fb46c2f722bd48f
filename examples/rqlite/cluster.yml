# Three rqlite nodes. Nothing here is for conan-proxy: `docker compose -f cluster.yml up` runs it too.
name: rqlite-example

x-node: &node
  image: ${RQLITE_IMAGE:-rqlite/rqlite:8.17.0}
  restart: unless-stopped

services:
  n1:
    <<: *node
    command: >-
      rqlited -node-id n1 -http-addr 0.0.0.0:4001 -http-adv-addr n1:4001 -raft-addr 0.0.0.0:4002 -raft-adv-addr n1:4002
      -bootstrap-expect 3 -join n1:4002,n2:4002,n3:4002 -raft-log-level INFO /rqlite/file/data
    ports: ['127.0.0.1:14001:4001']
    volumes: ['data1:/rqlite/file']
  n2:
    <<: *node
    command: >-
      rqlited -node-id n2 -http-addr 0.0.0.0:4001 -http-adv-addr n2:4001 -raft-addr 0.0.0.0:4002 -raft-adv-addr n2:4002
      -bootstrap-expect 3 -join n1:4002,n2:4002,n3:4002 -raft-log-level INFO /rqlite/file/data
    ports: ['127.0.0.1:14002:4001']
    volumes: ['data2:/rqlite/file']
  n3:
    <<: *node
    command: >-
      rqlited -node-id n3 -http-addr 0.0.0.0:4001 -http-adv-addr n3:4001 -raft-addr 0.0.0.0:4002 -raft-adv-addr n3:4002
      -bootstrap-expect 3 -join n1:4002,n2:4002,n3:4002 -raft-log-level INFO /rqlite/file/data
    ports: ['127.0.0.1:14003:4001']
    volumes: ['data3:/rqlite/file']

volumes:
  data1:
  data2:
  data3:
