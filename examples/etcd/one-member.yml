# etcd with no peers. ETCD_IMAGE chooses the release on Docker, and ETCD the program.
name: etcd-one

services:
  n1:
    image: ${ETCD_IMAGE:-quay.io/coreos/etcd:v3.4.23}
    command: ${ETCD:-etcd} --name n1 --initial-advertise-peer-urls http://n1:2380 --advertise-client-urls http://n1:2379
    environment:
      ETCD_DATA_DIR: /etcd-data
      ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
      ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
      ETCD_INITIAL_CLUSTER: n1=http://n1:2380
      ETCD_HEARTBEAT_INTERVAL: 50
      ETCD_ELECTION_TIMEOUT: 500
