import { command } from './command/index.ts';
import { dcf } from './dcf/index.ts';
import { etcd } from './etcd/index.ts';
import { openGauss } from './opengauss/index.ts';
import type { Target } from './target.ts';

export const TARGETS: readonly Target[] = [etcd, dcf, openGauss, command];
