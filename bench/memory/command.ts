import { upOnLoopback, type LoopbackPlan } from '../support/loopback-up.ts';

await upOnLoopback(JSON.parse(process.argv[2] ?? '') as LoopbackPlan);
