/** Motifs that act at a node's file operations. */
import { pointOf, type FileTrigger } from '../../../model/sequence/file.ts';
import { at, type Chooser, type Motif } from '../motif.ts';
import { faultOn } from './nodes.ts';

/** These make a node do to its files what steady traffic does not. */
const OCCASIONS = ['restart', 'snapshot', 'compact', 'defragment'];

/** Such work takes a few operations of each kind, and a crash may matter after any of them. */
const MOST_PASSED = 6;

const ANY_LOG_DOES = (['write', 'sync'] as const).map((operation) => ({ operation, pattern: '**' }));

/** A node dies at one of its file operations, where others would compile a failpoint in. */
export const crashPoint: Motif = (chooser) => {
  const { generator } = chooser;
  const moment = chooser.anyMoment();
  const role = chooser.pick('node', generator.draws.nodes().slice(0, 2));
  const possible = OCCASIONS.filter((kind) => generator.mayDraw(kind));
  const occasion = chooser.pick('occasion', ['none', ...possible]);
  const node = occasion === 'none' ? role : chooser.name('victim');
  const when = fileTriggerOf(chooser, node, occasion);
  const isFrequent = /write|sync/.test(when.at);
  const passed = isFrequent ? generator.random.integer(0, MOST_PASSED) : 0;
  return [
    ...(occasion === 'none' ? [] : [at(moment, { ...faultOn(chooser, occasion, role), as: node })]),
    ...(passed > 0 ? [{ ...at(when), times: passed }] : []),
    at(when, faultOn(chooser, chooser.pick('death', ['power-loss', 'restart']), node)),
  ];
};

function fileTriggerOf(chooser: Chooser, node: string, occasion: string): FileTrigger {
  const habits = [...ANY_LOG_DOES, ...chooser.context.fileHabits.on(occasion)];
  const { operation, pattern } = chooser.choose(
    'file',
    Object.fromEntries(habits.map((each) => [pointOf(each), each])),
  );
  const side = chooser.pick('side', ['before', 'after'] as const);
  return { kind: 'file', at: `${side}-file-${operation}`, node, path: pattern };
}
