import { rqliteCodec } from '../../codecs/hashicorp/index.ts';
import { bulk } from '../../workloads/bulk/index.ts';
import { inserts } from '../../workloads/list/index.ts';
import { registers } from '../../workloads/register/index.ts';
import { transactions } from '../../workloads/transaction/index.ts';
import { GO_FATAL_OUTPUT } from '../common/go-output.ts';
import { RAFT_FIXED_TIMER_MS, RAFT_LOG_POINTS } from '../common/hashicorp-raft.ts';
import type { Target } from '../target.ts';
import { RqliteClient } from './client.ts';
import { shortenTimeouts } from './fast.ts';
import { imageCommand } from './image.ts';
import { administration } from './operator.ts';
import { DEFAULTS, flagsOf, recognise } from './recognise.ts';

export const rqlite: Target = {
  name: 'rqlite',
  codec: rqliteCodec,
  defaults: DEFAULTS,
  fixedTimerMs: RAFT_FIXED_TIMER_MS,
  backsOff: true,
  workloads: {
    kv: registers(),
    inserts,
    'stale-reads': registers(['weak', 'none']),
    transactions,
    bulk: bulk({ compacts: false }),
  },
  logPoints: [...RAFT_LOG_POINTS, { point: 'database-restored', pattern: /node restored in/, weight: 1 }],
  fatalOutput: GO_FATAL_OUTPUT,
  serverProgram: 'rqlited',
  recognise,
  dataFolders: (launch) => flagsOf(launch)?.slice(-1) ?? [],
  shortenTimeouts,
  imageCommand,
  administration,
  connect: (settings) => new RqliteClient(settings),
};
