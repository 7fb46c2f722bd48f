import { command } from './command/index.ts';
import { etcd } from './etcd/index.ts';
import type { Target } from './target.ts';

export const TARGETS: readonly Target[] = [etcd, command];
