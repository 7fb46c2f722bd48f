import type { Codec } from './codec.ts';
import { dcfCodec } from './dcf/index.ts';
import { etcdCodec } from './etcd/index.ts';
import { tcpCodec } from './tcp/index.ts';

export const CODECS: readonly Codec[] = [etcdCodec, dcfCodec, tcpCodec];
