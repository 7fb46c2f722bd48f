# Every append is matched against this step, as far as its fields, and none fires it.
version: 1
steps:
  - when: { at: before-leader-send, message: append, where: { term: { above: 2 } } }
    inject: [drop]
