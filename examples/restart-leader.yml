# Runs on any system whose leader can be told.
version: 1
steps:
  - when: { after: 1s }
    inject: [{ restart: { node: leader } }]
