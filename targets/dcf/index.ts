import type { Target } from '../target.ts';
import { inserts, registers } from '../workloads.ts';
import { DcfClient } from './client.ts';
import { DCF_LIBRARY } from './library.ts';
import { DEFAULTS, recognise } from './recognise.ts';

/** The key-value node in examples/dcf. */
export const dcf: Target = {
  ...DCF_LIBRARY,
  name: 'dcf',
  defaults: DEFAULTS,
  workloads: { kv: registers(), inserts },
  fatalOutput: [/^dcf-kv: (fatal: .*)/, /^dcf-kv: .*: (Assertion .* failed)/],
  recognise,
  connect: (settings) => new DcfClient(settings),
};
