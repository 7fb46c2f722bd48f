import { inserts } from '../../workloads/list/index.ts';
import { registers } from '../../workloads/register/index.ts';
import type { Target } from '../target.ts';
import { DcfClient } from './client.ts';
import { DCF_LIBRARY, timeoutsOf } from './library.ts';
import { DEFAULTS, recognise } from './recognise.ts';

/** The key-value node in examples/dcf. */
export const dcf: Target = {
  ...DCF_LIBRARY,
  name: 'dcf',
  defaults: DEFAULTS,
  workloads: { kv: registers(), inserts },
  fatalOutput: [/^dcf-kv: (fatal: .*)/, /^dcf-kv: .*: (Assertion .* failed)/],
  recognise,
  dataFolders: ({ environment }) => [environment.DCF_PARAM_DATA_PATH ?? '/data'],
  // The timeout is given in whole seconds, and DCF has no snapshots.
  shortenTimeouts(_launch, _timeouts, editor) {
    editor.setVariable('DCF_PARAM_ELECTION_TIMEOUT', '1');
    return timeoutsOf('1');
  },
  connect: (settings) => new DcfClient(settings),
};
