import { bgpCodec } from '../../codecs/bgp/index.ts';
import type { Target } from '../target.ts';
import { DEFAULTS, recognise } from './recognise.ts';

/** The BIRD routing daemon. Routers agree on no log and serve no clients, so they have no workload. */
export const bird: Target = {
  name: 'bird',
  codec: bgpCodec,
  defaults: DEFAULTS,
  hasPartialMesh: true,
  // The longest that it waits after an error before it peers again.
  fixedTimerMs: 300_000,
  workloads: {},
  logPoints: [
    { point: 'peering-up', pattern: /: BGP session established/, weight: 2 },
    { point: 'peering-down', pattern: /: BGP session closed/, weight: 4 },
    { point: 'hold-timer-expired', pattern: /: (Error|Received): Hold timer expired/, weight: 4 },
  ],
  fatalOutput: [/<(?:BUG|FATAL)> (.*)/],
  debianPackages: { bird: 'bird2' },
  serverProgram: 'bird',
  recognise,
  connect() {
    throw new Error('a router has no clients');
  },
};
