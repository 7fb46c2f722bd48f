import { bgpCodec } from './bgp/index.ts';
import type { Codec } from './codec.ts';
import { dcfCodec } from './dcf/index.ts';
import { etcdCodec } from './etcd/index.ts';
import { grpcCodec } from './grpc/index.ts';
import { consulCodec, hashicorpRaftCodec, nomadCodec, rqliteCodec } from './hashicorp/index.ts';
import { tcpCodec } from './tcp/index.ts';

export const CODECS: readonly Codec[] = [
  etcdCodec,
  hashicorpRaftCodec,
  rqliteCodec,
  consulCodec,
  nomadCodec,
  dcfCodec,
  bgpCodec,
  grpcCodec,
  tcpCodec,
];
