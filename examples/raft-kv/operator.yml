# Lay this over cluster.yml, in place of conan.yml, to give the store an operator's actions too.
x-conan:
  client-port: 8080
  http:
    read: GET /key/{key}
    write: PUT /key/{key}
    refused: [503]
    own-copy: { request: 'GET /copy?prefix={key}', value: '{key}', absent: { field: '{key}', equals: null } }
    transfer-leadership: PUT /leader/{member}
    snapshot: POST /snapshot
    members: { request: GET /members, voters: voters, learners: learners }
    remove-member: DELETE /members/{member}
    add-member: PUT /voters/{member}
    add-learner: PUT /learners/{member}
    promote-member: PUT /voters/{member}
    join-environment: { RAFT_KV_JOINS: 'yes' }
