import { consulCodec } from '../../codecs/hashicorp/index.ts';
import { bulk } from '../../workloads/bulk/index.ts';
import { leases } from '../../workloads/lease/index.ts';
import { registers } from '../../workloads/register/index.ts';
import { transactions } from '../../workloads/transaction/index.ts';
import { GO_FATAL_OUTPUT } from '../common/go-output.ts';
import { RAFT_FIXED_TIMER_MS, RAFT_LOG_POINTS } from '../common/hashicorp-raft.ts';
import type { Target } from '../target.ts';
import { ConsulClient } from './client.ts';
import { configurationOf } from './configuration.ts';
import { shortenTimeouts } from './fast.ts';
import { imageCommand } from './image.ts';
import { administration, launchToJoin } from './operator.ts';
import { DEFAULTS, recognise } from './recognise.ts';

export const consul: Target = {
  name: 'consul',
  codec: consulCodec,
  defaults: DEFAULTS,
  fixedTimerMs: RAFT_FIXED_TIMER_MS,
  backsOff: true,
  workloads: {
    kv: registers(),
    'stale-reads': registers(['stale']),
    transactions,
    sessions: leases,
    bulk: bulk({ compacts: true }),
  },
  logPoints: [
    ...RAFT_LOG_POINTS,
    { point: 'leadership-acquired', pattern: /cluster leadership acquired/, weight: 1 },
    { point: 'leadership-lost', pattern: /cluster leadership lost/, weight: 2 },
    { point: 'member-failed', pattern: /member .*failed, marking health critical/, weight: 3 },
  ],
  fatalOutput: GO_FATAL_OUTPUT,
  serverProgram: 'consul',
  recognise,
  dataFolders: (launch) => [configurationOf(launch)?.get('data_dir') ?? []].flat(),
  // It says when the server last ran. After `server_rejoin_age_max`, a week unless set, the server will not start.
  expiringFiles: ['server_metadata.json'],
  shortenTimeouts,
  imageCommand,
  administration,
  launchToJoin,
  connect: (settings) => new ConsulClient(settings),
};
