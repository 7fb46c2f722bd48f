/** The few calls of etcd's gRPC API (etcdserverpb) that the client makes. They are the same from 3.3 to 3.7, but 3.3 ignores a request for progress. */
import protobuf from 'protobufjs';

const { root } = protobuf.parse(`
  syntax = "proto3";
  message ResponseHeader { uint64 memberId = 2; int64 revision = 3; }
  message KeyValue { string key = 1; int64 modRevision = 3; string value = 5; }

  message RangeRequest { string key = 1; string rangeEnd = 2; bool serializable = 7; }
  message RangeResponse { ResponseHeader header = 1; repeated KeyValue kvs = 2; }

  message PutRequest { string key = 1; string value = 2; int64 lease = 3; }
  message PutResponse { ResponseHeader header = 1; }

  message DeleteRangeRequest { string key = 1; string rangeEnd = 2; bool prevKv = 3; }
  message DeleteRangeResponse { ResponseHeader header = 1; repeated KeyValue prevKvs = 3; }

  message Compare {
    enum Target { VERSION = 0; VALUE = 3; }
    Target target = 2;
    string key = 3;
    oneof operand { int64 version = 4; string value = 7; }
  }
  message RequestOp { RangeRequest range = 1; PutRequest put = 2; }
  message ResponseOp { RangeResponse range = 1; }
  message TxnRequest { repeated Compare compare = 1; repeated RequestOp success = 2; }
  message TxnResponse { ResponseHeader header = 1; bool succeeded = 2; repeated ResponseOp responses = 3; }

  message CompactRequest { int64 revision = 1; }
  message CompactResponse {}

  message WatchCreate { string key = 1; string rangeEnd = 2; int64 startRevision = 3; bool progressNotify = 4; }
  message WatchCancel { int64 watchId = 1; }
  message WatchProgress {}
  message WatchRequest { WatchCreate create = 1; WatchCancel cancel = 2; WatchProgress progress = 3; }
  message Event { bool isDelete = 1; KeyValue kv = 2; }
  message WatchResponse {
    ResponseHeader header = 1;
    int64 watchId = 2;
    bool created = 3;
    bool canceled = 4;
    int64 compactRevision = 5;
    string cancelReason = 6;
    repeated Event events = 11;
  }

  message LeaseGrantRequest { int64 ttl = 1; }
  message LeaseGrantResponse { int64 id = 2; int64 ttl = 3; }
  message LeaseKeepAliveRequest { int64 id = 1; }
  message LeaseKeepAliveResponse { int64 id = 2; int64 ttl = 3; }

  message AuthenticateRequest { string name = 1; string password = 2; }
  message AuthenticateResponse { string token = 2; }

  message HashKVRequest { int64 revision = 1; }
  message HashKVResponse { uint32 hash = 2; int64 compactRevision = 3; }

  message StatusRequest {}
  message StatusResponse { ResponseHeader header = 1; uint64 leader = 4; uint64 raftTerm = 6; }
`);

export interface Method<Response> {
  readonly path: string;
  readonly serialize: (request: object) => Buffer;
  readonly deserialize: (bytes: Buffer) => Response;
}

/** Makes methods whose messages are NAMERequest and NAMEResponse in `messages`. */
export function methodsOf(messages: protobuf.Root) {
  return <Response>(service: string, name: string): Method<Response> => {
    const request = messages.lookupType(`${name}Request`);
    const response = messages.lookupType(`${name}Response`);
    return {
      path: `/etcdserverpb.${service}/${name}`,
      serialize: (fields) => Buffer.from(request.encode(request.fromObject(fields)).finish()),
      deserialize: (bytes) =>
        response.toObject(response.decode(bytes), { longs: String, defaults: true }) as Response,
    };
  };
}

const method = methodsOf(root);

interface KeyValue {
  readonly key: string;
  readonly value: string;
  readonly modRevision: string;
}

export interface Header {
  readonly memberId: string;
  readonly revision: string;
}

interface RangeResponse {
  readonly header: Header;
  readonly kvs: readonly KeyValue[];
}

interface TxnResponse {
  readonly header: Header;
  readonly succeeded: boolean;
  readonly responses: readonly { readonly range: RangeResponse | null }[];
}

export interface WatchResponse {
  readonly header: Header;
  readonly watchId: string;
  readonly created: boolean;
  readonly canceled: boolean;
  readonly cancelReason: string;
  readonly compactRevision: string;
  readonly events: readonly { readonly isDelete: boolean; readonly kv: KeyValue }[];
}

export const RANGE = method<RangeResponse>('KV', 'Range');
export const PUT = method<{ header: Header }>('KV', 'Put');
export const DELETE = method<{ header: Header; prevKvs: readonly KeyValue[] }>('KV', 'DeleteRange');
export const TXN = method<TxnResponse>('KV', 'Txn');
export const COMPACT = method<object>('KV', 'Compact');
export const WATCH = method<WatchResponse>('Watch', 'Watch');
export const GRANT = method<{ id: string; ttl: string }>('Lease', 'LeaseGrant');
/** A streaming method, which works as a unary call for one request and its answer. */
export const KEEP_ALIVE = method<{ id: string; ttl: string }>('Lease', 'LeaseKeepAlive');
export const AUTHENTICATE = method<{ token: string }>('Auth', 'Authenticate');
export const HASH = method<{ hash: number; compactRevision: string }>('Maintenance', 'HashKV');
export const STATUS = method<{ header: Header; leader: string; raftTerm: string }>('Maintenance', 'Status');
