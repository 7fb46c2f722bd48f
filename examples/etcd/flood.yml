# Adds the fault `flood`:
#   conan-proxy fuzz --compose examples/etcd/cluster.yml --compose examples/etcd/flood.yml --only flood
x-conan:
  plugin: ./flood.mjs
