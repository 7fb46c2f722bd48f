# Lay this over cluster.yml. It is all that `run` and `fuzz` need to know of the store.
x-conan:
  client-port: 8080
  http:
    read: GET /key/{key}
    write: PUT /key/{key}
    refused: [503]
