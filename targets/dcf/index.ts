import { inserts } from '../../workloads/list/index.ts';
import { registers } from '../../workloads/register/index.ts';
import type { Launch, MemberSettings, Target } from '../target.ts';
import { DcfClient } from './client.ts';
import { DCF_LIBRARY, placeOf, timeoutsOf } from './library.ts';

const DEFAULTS = {
  peers: [{ port: 21000 }],
  client: { port: 7000 },
  timeouts: timeoutsOf(),
} satisfies MemberSettings;

/** The node takes all its settings from the environment. */
function recognise({ environment }: Launch): MemberSettings | undefined {
  const place = placeOf(environment.DCF_MEMBERS, environment.DCF_NODE_ID);
  if (!place) return undefined;
  const { DCF_PARAM_SSL_CA: authority, DCF_PARAM_SSL_CERT: cert, DCF_PARAM_SSL_KEY: key } = environment;
  return {
    ...place,
    peerKeys: authority && cert && key ? { cert, key } : undefined,
    client: { port: Number(environment.DCF_CLIENT_PORT) || DEFAULTS.client.port },
    timeouts: timeoutsOf(environment.DCF_PARAM_ELECTION_TIMEOUT),
  };
}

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
