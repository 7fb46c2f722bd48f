/** hashicorp/raft over Jille/raft-grpc-transport, in the names of the library's TCP codec. Other fields pass unread. */
import type { GrpcDescription } from './settings.ts';

const text = `
  syntax = "proto3";
  message Entry { uint64 index = 1; uint64 term = 2; bytes data = 4; }
  message AppendEntries {
    uint64 term = 2; uint64 prevLogIndex = 4; uint64 prevLogTerm = 5; repeated Entry entries = 6; uint64 leaderCommit = 7;
  }
  message AppendEntriesResponse { uint64 term = 2; uint64 lastLog = 3; bool success = 4; bool noRetryBackoff = 5; }
  message RequestVote { uint64 term = 2; uint64 lastLogIndex = 4; uint64 lastLogTerm = 5; bool leadershipTransfer = 6; }
  message RequestVoteResponse { uint64 term = 2; bool granted = 4; }
  message RequestPreVote { uint64 term = 2; uint64 lastLogIndex = 3; uint64 lastLogTerm = 4; }
  message RequestPreVoteResponse { uint64 term = 2; bool granted = 3; }
  message InstallSnapshot {
    uint64 term = 2; uint64 lastLogIndex = 4; uint64 lastLogTerm = 5; uint64 configurationIndex = 8; int64 size = 9;
  }
  message InstallSnapshotResponse { uint64 term = 2; bool success = 3; }
  message TimeoutNow {}
  message TimeoutNowResponse {}
  service RaftTransport {
    rpc AppendEntries(AppendEntries) returns (AppendEntriesResponse);
    rpc AppendEntriesPipeline(stream AppendEntries) returns (stream AppendEntriesResponse);
    rpc RequestVote(RequestVote) returns (RequestVoteResponse);
    rpc RequestPreVote(RequestPreVote) returns (RequestPreVoteResponse);
    rpc InstallSnapshot(stream InstallSnapshot) returns (InstallSnapshotResponse);
    rpc TimeoutNow(TimeoutNow) returns (TimeoutNowResponse);
  }
`;

export const HASHICORP_TRANSPORT: GrpcDescription = {
  files: [{ path: 'built in', text }],
  messages: {
    AppendEntries: 'append',
    RequestVote: 'vote',
    RequestPreVote: 'pre-vote',
    InstallSnapshot: 'snapshot',
    TimeoutNow: 'transfer',
    TimeoutNowResponse: 'transfer-reply',
  },
  fields: {
    index: ['prevLogIndex', 'lastLogIndex', 'lastLog'],
    'log-term': ['prevLogTerm'],
    commit: ['leaderCommit'],
    entries: ['entries'],
    data: ['data'],
    accepted: ['success', 'granted'],
  },
  paired: ['AppendEntriesPipeline'],
};
