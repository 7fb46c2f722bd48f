import { X509Certificate } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Side } from '../codecs/codec.ts';
import { EnvironmentError } from '../model/errors.ts';
import type { KeyFiles, KeyPair } from '../model/keys.ts';
import { getOrInsert } from '../model/maps.ts';
import type { ClientAccess } from '../targets/target.ts';
import type { PlannedMember } from './protocol.ts';

/** The members' certificates and keys, fetched when first needed. They stay in this process's memory, and no error quotes them. */
export class Keyring {
  /** Names the first certificate that was found to be out of date. */
  expired: string | undefined;
  readonly #identities = new Map<string, Promise<SecureContext>>();

  constructor(
    private readonly members: readonly PlannedMember[],
    private readonly readFile: (node: string, path: string) => Promise<string>,
  ) {}

  identityOf(node: string, side: Side): Promise<SecureContext> {
    const keys = this.members.find((member) => member.node === node)?.peerKeys;
    const files = side === 'dialer' ? (keys?.dialer ?? keys) : keys;
    const name = JSON.stringify([node, files?.cert]);
    return getOrInsert(this.#identities, name, () => this.#load(node, files));
  }

  async read(node: string, files: Partial<KeyFiles>): Promise<Partial<KeyPair>> {
    const read = async (path?: string): Promise<string | undefined> =>
      path === undefined ? undefined : this.#read(node, path);
    return { cert: await read(files.cert), key: await read(files.key) };
  }

  async loginOf(node: string, { login, loginFiles = {} }: ClientAccess): Promise<ClientAccess['login']> {
    for (const [name, path] of Object.entries(loginFiles)) {
      login = { ...login, [name]: (await this.#read(node, path)).replace(/[\r\n]+$/, '') };
    }
    return login;
  }

  #read(node: string, path: string): Promise<string> {
    return this.readFile(node, path).catch(() =>
      Promise.reject(new EnvironmentError(`${path} cannot be read in ${node}`)),
    );
  }

  async #load(node: string, files: KeyFiles | undefined): Promise<SecureContext> {
    if (!files) throw new EnvironmentError("the Compose file does not show the members' keys");
    const pair = await this.read(node, files);
    try {
      const { validTo } = new X509Certificate(pair.cert ?? '');
      if (new Date(validTo) < new Date()) {
        this.expired ??= `the certificate ${files.cert} of ${node} has expired: it was valid until ${validTo}`;
      }
      return createSecureContext(pair);
    } catch {
      throw new EnvironmentError(
        `${files.cert} and ${files.key} in ${node} are not a PEM certificate and its unencrypted key`,
      );
    }
  }
}
