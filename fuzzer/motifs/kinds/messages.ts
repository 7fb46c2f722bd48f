/** Motifs that act on single messages. */
import type { NumberChange } from '../../../faults/kinds/rewrites.ts';
import { MAX_UINT64 } from '../../../model/message.ts';
import type { Fault, MessageTrigger, Step } from '../../../model/sequence/sequence.ts';
import { on, type Motif, type Chooser } from '../motif.ts';

const LONGEST_BURST = 40;

/** Proposals and reads that a follower forwards carry no term. */
const WITH_TERM = /append|heartbeat/;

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

/** A kind of message is lost, late, doubled or out of order. */
export const strike: Motif = (chooser) => [messageFaultAt(chooser, chooser.message())];

/** Rewrites a term. Only an election increments a term, so it may then force one by restarting the leader. */
export const forge: Motif = (chooser) => {
  const flows = chooser.context.traffic.filter(({ message }) => !message || WITH_TERM.test(message));
  const when = chooser.message(flows);
  const [change, amount] = chooser.generator.random.pick(chooser.choose('term', FORGERIES));
  const times = chooser.choose('count', { one: 1, broadcast: chooser.context.space.nodes.length - 1 });
  const winner = chooser.name('winner');
  return [
    { when, times, inject: [{ kind: 'term', change, amount: String(amount) }] },
    ...chooser.choose('then', {
      nothing: [],
      election: [on('leader', winner, { kind: 'restart', node: winner })],
    }),
  ];
};

export function messageFaultAt(chooser: Chooser, when: MessageTrigger): Step {
  const { generator, context } = chooser;
  const kind = chooser.pick('harm', ['drop', 'delay', 'duplicate', 'reorder', 'reset']);
  const times = chooser.choose('count', {
    one: 1,
    broadcast: context.space.nodes.length - 1,
    burst: generator.random.integer(context.space.nodes.length, LONGEST_BURST),
  });
  const fault = (): Fault => {
    if (kind === 'delay') return { kind, ms: chooser.ms('by', 'short', 'timeout') };
    return kind === 'reset' ? { kind } : generator.fault(when, kind);
  };
  // Delays add up, and elections send few messages.
  const isBrief = kind === 'delay' || when.message?.startsWith('vote');
  return {
    when,
    times: isBrief ? Math.min(times, context.space.nodes.length - 1) : times,
    inject: [fault()],
  };
}
