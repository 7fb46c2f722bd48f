# Adds the workload `counter`, and the step `increment`:
#   conan-proxy run --compose examples/etcd/cluster.yml --compose examples/etcd/counter.yml --workload counter
x-conan:
  plugin: ./counter.mjs
