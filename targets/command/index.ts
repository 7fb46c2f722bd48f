import { tcpCodec } from '../../codecs/tcp/index.ts';
import { GO_FATAL_OUTPUT } from '../common/go-output.ts';
import type { Target } from '../target.ts';

/** Any other system. `x-conan` names its members, its peer port and its codec, and the user's own programs test it. */
export const command: Target = {
  name: 'command',
  codec: tcpCodec,
  defaults: {
    peers: [],
    client: { problem: 'its client port is unknown: add "client-port" to x-conan' },
    timeouts: { heartbeatMs: 100, electionMs: 1000 },
  },
  // The longest of any protocol that we know.
  fixedTimerMs: 10_000,
  workloads: {},
  logPoints: [],
  fatalOutput: GO_FATAL_OUTPUT,
  recognise: () => undefined,
  connect() {
    throw new Error('this system has no client');
  },
};
