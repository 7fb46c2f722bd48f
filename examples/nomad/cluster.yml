# Three Nomad servers, tested through their variables.
x-conan:
  client-port: 4646
  http:
    read: { request: 'GET /v1/var/{key}', value: Items.v }
    write: { request: 'PUT /v1/var/{key}', json: { Items: { v: '{value}' } } }

x-server: &server
  image: ${NOMAD_IMAGE:-hashicorp/nomad:1.6.3}
  entrypoint: nomad agent -config /etc/server.hcl
  volumes: ['./server.hcl:/etc/server.hcl:ro']

services:
  n1: *server
  n2: *server
  n3: *server
