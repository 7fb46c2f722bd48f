import type { Launch, MemberSettings } from '../target.ts';
import { placeOf, timeoutsOf } from './library.ts';

export const DEFAULTS = {
  peers: [{ port: 21000 }],
  client: { port: 7000 },
  timeouts: timeoutsOf(),
} satisfies MemberSettings;

/** The node takes all its settings from the environment. */
export function recognise({ environment }: Launch): MemberSettings | undefined {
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
