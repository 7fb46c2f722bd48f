# An override for three-members.yml. It tells our clients the password that a sequence will give root, and has the log
# cut often, down to the 5,000 entries that etcd 3.5 always keeps.
x-member: &member
  environment:
    ETCD_ROOT_PASSWORD: example
    ETCD_SNAPSHOT_COUNT: 500
    # Checking a password at the usual cost would hold up the load.
    ETCD_BCRYPT_COST: 4

services:
  n1: *member
  n2: *member
  n3: *member
