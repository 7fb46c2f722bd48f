# An override for one-member.yml. A compaction's first batch is then just full with the round's first write, and a
# sequence's write and delete. A full batch is committed before the compaction is recorded as finished.
services:
  n1:
    environment:
      ETCD_EXPERIMENTAL_COMPACTION_BATCH_LIMIT: 3
