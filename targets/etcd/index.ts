import { etcdCodec } from '../../codecs/etcd/index.ts';
import { bulk } from '../../workloads/bulk/index.ts';
import { leases } from '../../workloads/lease/index.ts';
import { registers } from '../../workloads/register/index.ts';
import { transactions } from '../../workloads/transaction/index.ts';
import { watchesWithDeletes } from '../../workloads/watch/index.ts';
import { GO_FATAL_OUTPUT } from '../common/go-output.ts';
import type { Target } from '../target.ts';
import { EtcdClient } from './client.ts';
import { shortenTimeouts } from './fast.ts';
import { dataKeepingCommand, imageCommand } from './image.ts';
import { administration } from './operator/index.ts';
import { launchToJoin } from './operator/join.ts';
import { dataFolders, DEFAULTS, recognise } from './recognise.ts';

export const etcd: Target = {
  name: 'etcd',
  codec: etcdCodec,
  defaults: DEFAULTS,
  // A stream that falls silent is given up after this long.
  fixedTimerMs: 5000,
  workloads: {
    kv: registers(),
    'stale-reads': registers(['serializable']),
    transactions,
    watch: watchesWithDeletes,
    leases,
    bulk: bulk({ compacts: true }),
  },
  // Each pattern covers both the text and the JSON log format.
  logPoints: [
    { point: 'became-follower', pattern: /became follower at term/, weight: 1 },
    { point: 'became-candidate', pattern: /became (pre-)?candidate at term/, weight: 2 },
    { point: 'became-leader', pattern: /became leader at term/, weight: 3 },
    { point: 'lost-leader', pattern: /lost leader \w+ at term/, weight: 2 },
    { point: 'lost-quorum', pattern: /stepped down to follower since quorum is not active/, weight: 5 },
    { point: 'log-conflict', pattern: /found conflict at index/, weight: 8 },
    { point: 'stale-message', pattern: /ignored a \w+ message with lower term/, weight: 0.2 },
    { point: 'stream-lost', pattern: /lost (the )?TCP streaming connection/, weight: 0.2 },
    { point: 'snapshot-saved', pattern: /saved snapshot/, weight: 1 },
    {
      point: 'snapshot-applied',
      pattern: /finished applying incoming snapshot|"applied snapshot"/,
      weight: 5,
    },
  ],
  fatalOutput: [...GO_FATAL_OUTPUT, /^[\d-]+ [\d:.]+ C \| (.*)/, /"level":"fatal".*?"msg":"(.*?)"/],
  debianPackages: { etcd: 'etcd-server', etcdctl: 'etcd-client' },
  serverProgram: 'etcd',
  recognise,
  dataFolders,
  shortenTimeouts,
  imageCommand,
  dataKeepingCommand,
  administration,
  launchToJoin,
  connect: (settings) => new EtcdClient(settings),
};
