# Five etcd members. Nothing here is for conan-proxy: `docker compose -f cluster.yml up` runs it too.
name: etcd-example

x-member: &member
  image: ${ETCD_IMAGE:-quay.io/coreos/etcd:v3.4.23}
  restart: unless-stopped
  environment:
    ETCD_DATA_DIR: /etcd-data
    ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
    ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
    ETCD_INITIAL_CLUSTER: n1=http://n1:2380,n2=http://n2:2380,n3=http://n3:2380,n4=http://n4:2380,n5=http://n5:2380
    ETCD_HEARTBEAT_INTERVAL: 50
    ETCD_ELECTION_TIMEOUT: 500

services:
  n1:
    <<: *member
    command: etcd --name n1 --initial-advertise-peer-urls http://n1:2380 --advertise-client-urls http://n1:2379
    ports: ['127.0.0.1:23791:2379']
    volumes: ['data1:/etcd-data']
  n2:
    <<: *member
    command: etcd --name n2 --initial-advertise-peer-urls http://n2:2380 --advertise-client-urls http://n2:2379
    ports: ['127.0.0.1:23792:2379']
    volumes: ['data2:/etcd-data']
  n3:
    <<: *member
    command: etcd --name n3 --initial-advertise-peer-urls http://n3:2380 --advertise-client-urls http://n3:2379
    ports: ['127.0.0.1:23793:2379']
    volumes: ['data3:/etcd-data']
  n4:
    <<: *member
    command: etcd --name n4 --initial-advertise-peer-urls http://n4:2380 --advertise-client-urls http://n4:2379
    ports: ['127.0.0.1:23794:2379']
    volumes: ['data4:/etcd-data']
  n5:
    <<: *member
    command: etcd --name n5 --initial-advertise-peer-urls http://n5:2380 --advertise-client-urls http://n5:2379
    ports: ['127.0.0.1:23795:2379']
    volumes: ['data5:/etcd-data']

volumes:
  data1:
  data2:
  data3:
  data4:
  data5:
