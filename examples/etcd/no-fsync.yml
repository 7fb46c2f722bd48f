# An override for three-members.yml: etcd acknowledges writes that it has not synced.
x-member: &member
  environment:
    ETCD_UNSAFE_NO_FSYNC: 'true'

services:
  n1: *member
  n2: *member
  n3: *member
