# Lay this over cluster.yml to test the store, on its TCP transport, through a plug-in.
x-conan:
  plugin: ./plugin.mjs
  points:
    # The store reports these with the Go client.
    command-in-doubt: 2
    key-created: 0.1
    member-started: 0.5
    state-restored: 5
    # The library logs this one already.
    lost-quorum: { weight: 5, log: 'failed to contact quorum of nodes' }
