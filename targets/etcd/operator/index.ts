import { finished } from 'node:stream/promises';
import type { ServiceError } from '@grpc/grpc-js';
import { attempt, messageOf, Refused } from '../../../model/errors.ts';
import type { Operator } from '../../operator.ts';
import type { Administration, OperatorSettings } from '../../target.ts';
import { STATUS, type Method } from '../api.ts';
import { EtcdConnection, metadataWith, plainError } from '../connection.ts';
import { COMPACT, DEFRAGMENT, MEMBER_LIST, MOVE_LEADER, SNAPSHOT, type Member } from './api.ts';

/** The statuses that etcd gives to what it has turned down, and the one such error that has another. */
const TURNED_DOWN =
  /^(FAILED_PRECONDITION|INVALID_ARGUMENT|NOT_FOUND|OUT_OF_RANGE|UNIMPLEMENTED)|unhealthy cluster/;

class EtcdOperator extends EtcdConnection implements Operator {
  constructor(private readonly settings: OperatorSettings) {
    super(settings);
  }

  async transferLeadership(heir?: string): Promise<void> {
    const { members } = await this.call(MEMBER_LIST, {});
    const target = members.find((member) => {
      const node = this.#nodeOf(member);
      return heir === undefined ? node !== this.settings.node && !member.isLearner : node === heir;
    });
    if (!target) throw new Refused(heir === undefined ? 'there is no other voter' : `${heir} is no member`);
    await this.call(MOVE_LEADER, { targetId: target.id });
  }

  /** A backup, as `etcdctl snapshot save` takes it. etcd has no call that makes Raft take a snapshot. */
  snapshot(): Promise<void> {
    const { path, serialize, deserialize } = SNAPSHOT;
    return this.login.send(async (token) => {
      const [metadata, options] = [metadataWith(token), this.callOptions()];
      const stream = this.grpc.makeServerStreamRequest(path, serialize, deserialize, {}, metadata, options);
      this.open.add(stream);
      await finished(stream.resume())
        .catch((error: unknown) => Promise.reject(plainError(error as ServiceError)))
        .finally(() => this.open.delete(stream));
    });
  }

  /** With `physical`, the answer waits until the old revisions are gone from the member's file. */
  async compact(): Promise<void> {
    const { header } = await this.call(STATUS, {});
    await this.call(COMPACT, { revision: header.revision, physical: true });
  }

  async defragment(): Promise<void> {
    await this.call(DEFRAGMENT, {});
  }

  protected override call<Response>(method: Method<Response>, request: object): Promise<Response> {
    return super.call(method, request).catch((error: unknown) => {
      throw TURNED_DOWN.test(messageOf(error)) ? new Refused(messageOf(error)) : error;
    });
  }

  #nodeOf({ name, peerUrls }: Member): string | undefined {
    const hosts = peerUrls.flatMap((url) => attempt(() => new URL(url).hostname) ?? []);
    return [...hosts, name].map(this.settings.nodeAt).find(Boolean);
  }
}

export const administration: Administration = {
  actions: ['transfer-leadership', 'snapshot', 'compact', 'defragment'],
  connect: (settings) => new EtcdOperator(settings),
};
