import type { Codec } from './codec.ts';
import { etcdCodec } from './etcd/index.ts';

export const CODECS: readonly Codec[] = [etcdCodec];
