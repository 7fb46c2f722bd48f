# Found by the fuzzer on rqlite 8.17.0: rqlite#1705. A member that has caught up by a snapshot is restarted before it
# logs a command, and never starts again. docs/design/defects.md has the cause.
version: 1
compose:
  - cluster.yml
runtime: local
fast: true
workload: kv+stale-reads
load: focused
seed: 4071440588
seen:
  - oracle: unexpected-output
    check: crash
    summary: 'n1 crashed: exit status 1: failed to open store: set log info: failed to get last command index: failed to get log at index 1376: log not found'
    model: network
replayed:
  reproduced: 9
  judged: 10
steps:
  - when: { after: 145ms }
    inject: [{ partition: { node: leader, as: old-at-0 } }, { write: { node: old-at-0, key: x, count: 16 } }]
  - when: { event: leader }
    inject: [{ write: { node: leader, key: x, wait: true } }]
  - when: { at: before-leader-receive, message: heartbeat-reply }
    inject: [{ write: { node: leader, key: x, wait: true, count: 450 } }]
  - when: { after: 180ms }
    inject: [{ kill: { node: leader, as: old-at-3 } }, { reconnect: { node: old-at-0 } }]
  - when: { event: leader }
    inject: [{ start: { node: old-at-3 } }]
    linger: 150ms
    repeat: 3
  - when: { after: 108ms }
    inject: [{ restart: { node: non-leader-1 } }, { restart: { node: non-leader-2 } }]
    linger: 203ms
    repeat: 3
