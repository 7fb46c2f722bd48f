# Three Consul servers. Nothing here is for conan-proxy: `docker compose -f cluster.yml up` runs it too.
name: consul-example

x-server: &server
  image: ${CONSUL_IMAGE:-consul:1.7.3}
  restart: unless-stopped
  command: consul agent -config-file /etc/consul/server.hcl

services:
  n1:
    <<: *server
    hostname: n1
    ports: ['127.0.0.1:18501:8500']
    volumes: ['data1:/consul/data', './server.hcl:/etc/consul/server.hcl:ro']
  n2:
    <<: *server
    hostname: n2
    ports: ['127.0.0.1:18502:8500']
    volumes: ['data2:/consul/data', './server.hcl:/etc/consul/server.hcl:ro']
  n3:
    <<: *server
    hostname: n3
    ports: ['127.0.0.1:18503:8500']
    volumes: ['data3:/consul/data', './server.hcl:/etc/consul/server.hcl:ro']

volumes:
  data1:
  data2:
  data3:
