import { upOnLoopback } from '../support/loopback-up.ts';
import type { LoopbackPlan } from '../support/loopback-up.ts';

await upOnLoopback(JSON.parse(process.argv[2] ?? '') as LoopbackPlan);
