/** The calls of etcd's gRPC API that an operator makes. They are the same from 3.4 to 3.7. */
import protobuf from 'protobufjs';
import { methodsOf } from '../api.ts';

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Member { uint64 id = 1; string name = 2; repeated string peerUrls = 3; bool isLearner = 5; }

  message MemberListRequest {}
  message MemberListResponse { repeated Member members = 2; }

  message MemberAddRequest { repeated string peerUrls = 1; bool isLearner = 2; }
  message MemberAddResponse { repeated Member members = 3; }

  message MemberRemoveRequest { uint64 id = 1; }
  message MemberRemoveResponse {}

  message MemberPromoteRequest { uint64 id = 1; }
  message MemberPromoteResponse {}

  message MoveLeaderRequest { uint64 targetId = 1; }
  message MoveLeaderResponse {}

  message SnapshotRequest {}
  message SnapshotResponse {}

  message CompactRequest { int64 revision = 1; bool physical = 2; }
  message CompactResponse {}

  message DefragmentRequest {}
  message DefragmentResponse {}
`);

const method = methodsOf(root);

export interface Member {
  readonly id: string;
  /** Empty until it has started. */
  readonly name: string;
  readonly peerUrls: readonly string[];
  readonly isLearner: boolean;
}

export const MEMBER_LIST = method<{ members: Member[] }>('Cluster', 'MemberList');
export const MEMBER_ADD = method<{ members: Member[] }>('Cluster', 'MemberAdd');
export const MEMBER_REMOVE = method<object>('Cluster', 'MemberRemove');
export const MEMBER_PROMOTE = method<object>('Cluster', 'MemberPromote');
export const MOVE_LEADER = method<object>('Maintenance', 'MoveLeader');
export const SNAPSHOT = method<object>('Maintenance', 'Snapshot');
export const COMPACT = method<object>('KV', 'Compact');
export const DEFRAGMENT = method<object>('Maintenance', 'Defragment');
