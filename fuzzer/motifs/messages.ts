/** Motifs that act on single messages. */
import type { Fault, MessageTrigger, Step } from '../../model/sequence.ts';
import { BOUNDARIES } from '../generator.ts';
import type { Motif, Scene } from './scene.ts';

const LONGEST_BURST = 40;

/** What is forwarded for a client has no term. */
const WITH_TERM = /append|heartbeat/;

/** A kind of message is lost, late, doubled or out of order. */
export const strike: Motif = (scene) => [harmTo(scene, scene.message())];

export const forge: Motif = (scene) => {
  const when = scene.message(scene.stage.traffic.filter(({ message }) => WITH_TERM.test(message)));
  const amount = scene.pick('term', ['+1', '-1', ...BOUNDARIES.map(String)]);
  const change = /^[+-]/.test(amount) ? 'add' : 'set';
  const times = scene.choose('count', { one: 1, broadcast: scene.stage.space.nodes.length - 1 });
  return [{ when, times, inject: [{ kind: 'term', change, amount: String(BigInt(amount)) }] }];
};

export function harmTo(scene: Scene, when: MessageTrigger): Step {
  const { generator, stage } = scene;
  const kind = scene.pick('harm', ['drop', 'delay', 'duplicate', 'reorder', 'reset']);
  const times = scene.choose('count', {
    one: 1,
    broadcast: stage.space.nodes.length - 1,
    burst: generator.random.integer(stage.space.nodes.length, LONGEST_BURST),
  });
  const fault = (): Fault => {
    if (kind === 'delay') return { kind, ms: scene.ms('by', 'short', 'timeout') };
    return kind === 'reset' ? { kind } : generator.fault(when, kind);
  };
  // Delays add up, and elections send few messages.
  const isBrief = kind === 'delay' || when.message?.startsWith('vote');
  return { when, times: isBrief ? Math.min(times, stage.space.nodes.length - 1) : times, inject: [fault()] };
}
