/** Motifs that strike nodes, and need no later step to end them. */
import { descriptorOf } from '../../../faults/index.ts';
import { ALL_NODES, nonLeadersOf } from '../../../model/sequence/node-reference.ts';
import { aFollower, faultOn, type Motif, type Scene } from '../motif.ts';
import { isChange } from '../situation.ts';

/** Nodes die and start again, so that only what they had stored is left. */
export const crash: Motif = {
  weight: ({ when, situation: { phase } }) =>
    when.kind === 'file'
      ? 40
      : phase === 'calm' || when.kind === 'event'
        ? 2
        : phase === 'compaction'
          ? 8
          : 5,
  write(scene) {
    const { chooser, subject, when } = scene;
    const others = nonLeadersOf(chooser.space.nodes.length);
    const quorum = Math.floor(chooser.space.nodes.length / 2) + 1;
    const who = chooser.pick('victim', {
      subject: subject === undefined ? 0 : when.kind === 'after' ? 2 : 8,
      leader: 1,
      follower: 1,
      all: 1.5,
      followers: others.length >= quorum ? 0.5 : 0,
    });
    const victims = {
      subject: [subject ?? 'leader'],
      leader: ['leader'],
      follower: [aFollower(scene)],
      all: [ALL_NODES],
    };
    const deaths = { restart: 3, 'power-loss': chooser.onFiles(5), 'graceful-restart': 0.3 };
    const fault = faultOn(scene, chooser.pick('death', deaths), 'leader');
    const nodes = who === 'followers' ? others.slice(-quorum) : victims[who];
    return { inject: nodes.map((node) => ({ ...fault, node })) };
  },
};

/** A node comes back with other data than it had stored. */
export const damage: Motif = {
  weight: (scene) => (scene.chooser.known.isFair || damagesIn(scene).length === 0 ? 0 : 8),
  write(scene) {
    const { chooser, subject = aFollower(scene) } = scene;
    const node = chooser.choose('damaged', { subject, leader: 'leader' });
    return { inject: [faultOn(scene, chooser.random.pick(damagesIn(scene)), node)] };
  },
};

function damagesIn({ chooser: { generator }, when }: Scene): string[] {
  return generator.kindsAt(when).filter((kind) => generator.descriptorOf(kind).model === 'damage');
}

/** Any fault at all, for what no other motif writes: loads, slow links and a plug-in's own. */
export const strain: Motif = {
  weight: () => 0.7,
  write({ chooser: { generator, random }, when, name }) {
    const kinds = generator.kindsAt(when).filter((kind) => kind !== 'remove-member');
    if (kinds.length === 0) return { inject: [] };
    const fault = generator.fault(when, random.pick(kinds));
    return { inject: [fault.kind === 'hold' ? { ...fault, name: name('held') } : fault] };
  },
};

/** An operator hands the leadership over, or has a node work on its data. */
export const operate: Motif = {
  weight: ({ situation, chooser }) => (situation.phase === 'election' ? 0 : 1.5 + chooser.onFiles(4)),
  write(scene) {
    const { chooser } = scene;
    const actions = chooser.space.faults.filter(
      (kind) =>
        descriptorOf(kind, chooser.space.descriptors).family === 'operator' && kind !== 'remove-member',
    );
    if (actions.length === 0) return { inject: [] };
    const kind = chooser.pick(
      'action',
      Object.fromEntries(actions.map((each) => [each, each === 'transfer-leadership' ? 2 : 1])),
    );
    const node = chooser.choose('operand', { leader: 'leader', follower: aFollower(scene) });
    const fault = faultOn(scene, kind, node);
    return { inject: [fault.node === undefined ? fault : { ...fault, as: scene.name('worker') }] };
  },
};

/** A member is removed. `mend` adds it again, perhaps by way of a learner. */
export const remove: Motif = {
  weight: ({ situation: { phase, open }, chooser }) =>
    !chooser.known.isLast || phase === 'election' || open.some(isChange) ? 0 : 6,
  write(scene) {
    const { chooser } = scene;
    const node = chooser.choose('leaver', { leader: 'leader', follower: aFollower(scene) });
    const wait = chooser.pick('removal', { awaited: 1, disturbed: 2 }) === 'awaited';
    return { inject: [{ kind: 'remove-member', node, as: scene.name('leaver'), ...(wait && { wait }) }] };
  },
};
