# Three etcd members. Their client ports are published on whichever ports are free, so that suites can run side by side.
x-member: &member
  image: ${ETCD_IMAGE:-quay.io/coreos/etcd:v3.4.23}
  ports: ['127.0.0.1::2379']
  environment:
    ETCD_DATA_DIR: /etcd-data
    ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
    ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
    ETCD_INITIAL_CLUSTER: n1=http://n1:2380,n2=http://n2:2380,n3=http://n3:2380
    ETCD_HEARTBEAT_INTERVAL: 50
    ETCD_ELECTION_TIMEOUT: 500

services:
  n1:
    <<: *member
    command: etcd --name n1 --initial-advertise-peer-urls http://n1:2380 --advertise-client-urls http://n1:2379
  n2:
    <<: *member
    command: etcd --name n2 --initial-advertise-peer-urls http://n2:2380 --advertise-client-urls http://n2:2379
  n3:
    <<: *member
    command: etcd --name n3 --initial-advertise-peer-urls http://n3:2380 --advertise-client-urls http://n3:2379
