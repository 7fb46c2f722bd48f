# Three key-value nodes on the DCF library; docs/reference/systems.md says how to compile them.
# Nothing here is for conan-proxy. DCF's member list takes numeric addresses, so they are fixed.
name: dcf-example

x-environment: &environment
  DCF_MEMBERS: >-
    [{"stream_id":1,"node_id":1,"ip":"10.78.0.11","port":21000,"role":"LEADER"},
    {"stream_id":1,"node_id":2,"ip":"10.78.0.12","port":21000,"role":"FOLLOWER"},
    {"stream_id":1,"node_id":3,"ip":"10.78.0.13","port":21000,"role":"FOLLOWER"}]
  DCF_PARAM_ELECTION_TIMEOUT: ${DCF_ELECTION_TIMEOUT:-1} # seconds
  DCF_PARAM_COMPRESS_ALGORITHM: ${DCF_COMPRESS_ALGORITHM:-0} # 1 is zstd, 2 is lz4
  DCF_PARAM_MEC_BATCH_SIZE: ${DCF_BATCH_SIZE:-0}

x-member: &member
  image: ${DCF_IMAGE:-dcf-kv}
  command: dcf-kv
  restart: unless-stopped

services:
  n1:
    <<: *member
    environment: { <<: *environment, DCF_NODE_ID: 1 }
    networks: { peers: { ipv4_address: 10.78.0.11 } }
    volumes: ['data1:/data']
  n2:
    <<: *member
    environment: { <<: *environment, DCF_NODE_ID: 2 }
    networks: { peers: { ipv4_address: 10.78.0.12 } }
    volumes: ['data2:/data']
  n3:
    <<: *member
    environment: { <<: *environment, DCF_NODE_ID: 3 }
    networks: { peers: { ipv4_address: 10.78.0.13 } }
    volumes: ['data3:/data']

networks:
  peers:
    ipam:
      config: [{ subnet: 10.78.0.0/24 }]

volumes:
  data1:
  data2:
  data3:
