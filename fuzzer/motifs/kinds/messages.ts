/** Motifs that act on messages. */
import type { NumberChange } from '../../../faults/kinds/rewrites.ts';
import { MAX_UINT64 } from '../../../model/message.ts';
import type { Match } from '../../../model/sequence/match.ts';
import { isDeliveredAt, isWithin, type Fault } from '../../../model/sequence/sequence.ts';
import { whereTrue } from '../moments.ts';
import { aFollower, type Motif, type Scene } from '../motif.ts';

const LONGEST_BURST = 40;

/** Values that a node is likely to treat alike are one choice. */
const FORGERIES: Readonly<Record<string, readonly (readonly [NumberChange['change'], bigint])[]>> = {
  newer: [['add', 1n]],
  older: [
    ['add', -1n],
    ['set', 0n],
  ],
  'at the sign bit': [
    ['set', 2n ** 63n - 1n],
    ['set', 2n ** 63n],
  ],
  'next to last': [['set', MAX_UINT64 - 1n]],
  last: [['set', MAX_UINT64]],
};

function canHarmMessage({ when }: Scene): boolean {
  return when.kind === 'message' && !isDeliveredAt(when.at);
}

/** Only the steady traffic is sure to bring more of the same. */
function timesFor({ chooser, situation }: Scene, burst: number): number {
  const { nodes } = chooser.space;
  if (situation.phase !== 'calm' && situation.phase !== 'election') return 1;
  if (situation.phase === 'election') {
    return chooser.pick('count', { one: 1, broadcast: 1 }) === 'one' ? 1 : nodes.length - 1;
  }
  const count = chooser.pick('count', { one: 1, broadcast: 1, burst });
  return { one: 1, broadcast: nodes.length - 1, burst: chooser.random.integer(nodes.length, LONGEST_BURST) }[
    count
  ];
}

/** The moment's message is lost, late, doubled or out of order. */
export const strike: Motif = {
  weight: (scene) => (!canHarmMessage(scene) ? 0 : scene.situation.phase === 'calm' ? 2 : 12),
  write(scene) {
    const { chooser, when } = scene;
    const kind = chooser.pick('harm', { drop: 2, delay: 2, duplicate: 1, reorder: 0.3, reset: 1 });
    const isLate = kind === 'delay' || kind === 'duplicate';
    const fault: Fault = isLate
      ? { kind, ms: chooser.ms({ short: 1, timeout: 3 }) }
      : chooser.generator.fault(when, kind);
    // Delays add up.
    return { inject: [fault], times: timesFor(scene, kind === 'delay' ? 0 : 1) };
  },
};

/** The moment's message gets a term that is one off, or at a 64-bit boundary. */
export const forge: Motif = {
  weight: (scene) =>
    !scene.chooser.known.isFair && canHarmMessage(scene) && scene.chooser.generator.allows('term', scene.when)
      ? 25
      : 0,
  write(scene) {
    const [change, amount] = scene.chooser.random.pick(scene.chooser.choose('term', FORGERIES));
    return { inject: [{ kind: 'term', change, amount: String(amount) }], times: timesFor(scene, 0) };
  },
};

/** Messages are kept in flight, to meet whatever the next motifs make of the cluster. */
export const backlog: Motif = {
  weight: ({ situation: { open }, when }) => (open.length > 2 ? 0 : when.kind === 'event' ? 6 : 2.5),
  write(scene) {
    const { chooser } = scene;
    const { transport, strongestModel } = chooser.space;
    const match = chooser.choose('held', heldIn(scene))();
    const mayOvertake =
      match.message !== undefined && transport.allowsOvertaking && isWithin('protocol', strongestModel);
    const overtake = mayOvertake && chooser.pick('order', { kept: 1, overtaken: 2 }) === 'overtaken';
    return { inject: [{ kind: 'hold', name: scene.name('backlog'), match, ...(overtake && { overtake }) }] };
  },
};

function heldIn(scene: Scene): Record<string, () => Match> {
  const { chooser, situation, when } = scene;
  const follower = situation.subject ?? aFollower(scene);
  const links = {
    down: () => ({ from: 'leader', to: follower }),
    up: () => ({ from: follower, to: 'leader' }),
  };
  if (chooser.space.isBlind) return links;
  // A leader whose heartbeats pass stays in office, and yet commits nothing.
  if (when.kind === 'event') {
    return {
      entries: () => ({ message: 'append', from: 'leader' }),
      acknowledgements: () => ({ message: 'append-reply', to: 'leader' }),
      oneFollower: () => ({ message: 'append', ...links.down() }),
    };
  }
  if (situation.phase === 'election') {
    const end = (): Match =>
      chooser.choose('voter', { all: {}, from: { from: follower }, to: { to: follower } });
    return {
      votes: () => ({ message: 'vote', ...end() }),
      grants: () => ({ message: 'vote-reply', where: whereTrue('granted'), ...end() }),
    };
  }
  const ofClass = (from: string, message: string | undefined): Match => {
    const toAll = from === 'leader' ? { from: 'leader' } : { to: 'leader' };
    return {
      message,
      ...chooser.choose('reach', { one: from === 'leader' ? links.down() : links.up(), all: toAll }),
    };
  };
  const { from, message } = chooser.random.pick(chooser.known.traffic);
  return {
    ...links,
    entries: () => ofClass('leader', 'append'),
    acknowledgements: () => ofClass('follower', 'append-reply'),
    class: () => ofClass(from, message),
    ...(when.kind === 'message' && {
      alike: () => ({ message: when.message, where: when.where, from: when.from, to: when.to }),
    }),
  };
}

/** All that one side sends is copied, to come again later. Until then that disturbs nothing, so it costs an episode little. */
export const echo: Motif = {
  weight: ({ situation: { phase, open } }) => (phase === 'calm' && open.length === 0 ? 7 : 0),
  write({ chooser, name }) {
    const match = { [chooser.pick('echo', { to: 3, from: 2 })]: 'leader' };
    return { inject: [{ kind: 'hold', name: name('echo'), match, copies: true }] };
  },
};
