/** Logs in to etcd once it asks for that, and again whenever a member has lost the token. */
import { messageOf, Refused } from '../../model/errors.ts';
import { getOrInsert } from '../../model/maps.ts';
import type { ClientSettings } from '../target.ts';
import { HOW_TO_GIVE_A_PASSWORD } from './credentials.ts';

/** etcd gives these before it proposes a request, or in place of applying it. */
const NEEDS_TOKEN = /etcdserver: (user name is empty|invalid auth token|revision of auth store is old)/;
const NOT_PERMITTED = /etcdserver: permission denied/;

const WRONG_PASSWORD = /authentication failed/;
const AUTHENTICATION_IS_OFF = /authentication is not enabled/;
const IS_LEARNER = /not supported for learner/;

/** With the member's last token, with the cluster's newest, and with one from a login. */
const MOST_ATTEMPTS = 3;

/** Checking a password costs a member much CPU, so one that was wrong is not tried again before this. */
const WRONG_PASSWORD_PAUSE_MS = 1000;

export type Token = string | undefined;

interface MemberState {
  token?: Token;
  /** All requests that need a login wait for the same one. */
  loggingIn?: Promise<unknown>;
}

/**
 * A login takes a quorum, but its token is good on each member that has applied it. So the clients of a cluster share
 * their tokens, and one that has never logged in can still read from a member that is cut off.
 */
interface ClusterState {
  readonly open: Set<Login>;
  readonly members: Map<string, MemberState>;
  newestToken?: Token;
  wrongPassword?: { readonly error: Refused; readonly untilMs: number };
}

const clusters = new WeakMap<object, ClusterState>();

export class Login {
  readonly #cluster: ClusterState;
  readonly #member: MemberState;

  constructor(
    private readonly settings: ClientSettings,
    /** Asks this client's member for a token. */
    private readonly authenticate: (name: string, password: string) => Promise<string>,
  ) {
    const { scope = this, address, port } = settings;
    this.#cluster = clusters.get(scope) ?? { open: new Set(), members: new Map() };
    clusters.set(scope, this.#cluster);
    this.#cluster.open.add(this);
    this.#member = getOrInsert(this.#cluster.members, `${address}:${port}`, () => ({}));
  }

  /** A request is sent again only if the member has turned it down for its token, and so has done nothing. */
  async send<Answer>(request: (token: Token) => Promise<Answer>): Promise<Answer> {
    for (let attempt = 1; ; attempt++) {
      const { token } = this.#member;
      try {
        return await request(token);
      } catch (error) {
        const message = messageOf(error);
        if (!needsAnotherToken(message, token)) {
          throw NOT_PERMITTED.test(message) ? new Refused(`${message}. ${HOW_TO_GIVE_A_PASSWORD}`) : error;
        }
        if (attempt === MOST_ATTEMPTS) throw new Refused(message);
        await this.#replace(token);
      }
    }
  }

  /** For a request that may have had an effect although it is turned down. Only later ones gain from the new token. */
  async sendOnce<Answer>(request: (token: Token) => Promise<Answer>): Promise<Answer> {
    const { token } = this.#member;
    try {
      return await request(token);
    } catch (error) {
      if (needsAnotherToken(messageOf(error), token)) await this.#replace(token).catch(() => undefined);
      throw error;
    }
  }

  close(): void {
    this.#cluster.open.delete(this);
  }

  async #replace(rejected: Token): Promise<void> {
    const [cluster, member] = [this.#cluster, this.#member];
    if (member.token !== rejected) return;
    if (cluster.newestToken !== rejected) return void (member.token = cluster.newestToken);
    await (member.loggingIn ??= this.#logIn()
      .then((token) => (member.token = cluster.newestToken = token))
      .finally(() => (member.loggingIn = undefined)));
  }

  async #logIn(): Promise<Token> {
    const { open, wrongPassword } = this.#cluster;
    if (wrongPassword && performance.now() < wrongPassword.untilMs) throw wrongPassword.error;
    const clients = [...new Set([this, ...open])];
    // Users belong to the cluster, so it is enough if one member's environment has the password.
    const { user, password } = clients.find(({ settings }) => settings.login)?.settings.login ?? {};
    if (user === undefined || password === undefined) {
      throw new Refused(`authentication is on, and no password was found. ${HOW_TO_GIVE_A_PASSWORD}`);
    }
    let failure = '';
    for (const client of clients) {
      try {
        return await client.authenticate(user, password);
      } catch (error) {
        failure = messageOf(error);
        // A learner issues no tokens, so another member has to.
        if (!IS_LEARNER.test(failure)) break;
      }
    }
    if (AUTHENTICATION_IS_OFF.test(failure)) return undefined;
    // This must not read as a denial, since a member that cannot reach a quorum may be a finding.
    if (!WRONG_PASSWORD.test(failure)) throw new Refused(`cannot log in: ${failure}`);
    const error = new Refused(`authentication failed for the user ${user}. ${HOW_TO_GIVE_A_PASSWORD}`);
    this.#cluster.wrongPassword = { error, untilMs: performance.now() + WRONG_PASSWORD_PAUSE_MS };
    throw error;
  }
}

/** Without a token, a member may take the name in our certificate for the user, and deny that one permission. */
function needsAnotherToken(error: string, token: Token): boolean {
  return NEEDS_TOKEN.test(error) || (token === undefined && NOT_PERMITTED.test(error));
}
