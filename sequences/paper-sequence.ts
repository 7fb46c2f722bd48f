/** The sequence files of the Conan paper's own tool: a JSON array of entries, each of which fires once. */
import { z } from 'zod';
import { descriptorOf } from '../faults/index.ts';
import { LONGEST_LOAD_MS } from '../faults/kinds/loads.ts';
import { byName, unknownName } from '../model/parsing/names.ts';
import { mapping, oneOf, reject, text } from '../model/parsing/schemas.ts';
import type { Vocabulary } from './sequence-schema.ts';
import { leaderRefusalOf } from '../model/sequence/leader.ts';
import { SERVICE_PREFIX } from '../model/sequence/node-reference.ts';
import type { Fault, MessageTrigger, Sequence, Step } from '../model/sequence/sequence.ts';

/** The words that follow each action's name. */
const PARAMETERS = {
  EnumMessageFault: ['DELAY?', 'DROP?', 'TERM?', 'MS', 'DELTA'],
  EnumRestartNode: ['NODE'],
  EnumNetworkLoss: ['PERCENT', 'NODE', 'SECONDS'],
  EnumNetworkDelay: ['MS', 'NODE', 'SECONDS'],
  EnumCPUHog: ['PERCENT', 'NODE', 'SECONDS'],
} as const;

const entrySchema = mapping({
  when: oneOf('moment', ['Before', 'After']),
  who: oneOf('role', ['Leader', 'Follower']),
  msgType: oneOf('message', ['MsgApp', 'MsgAppResp']),
  faultActionList: text,
});

export function paperSequenceSchema(vocabulary: Vocabulary): z.ZodType<Sequence> {
  const step = entrySchema.transform((entry, context): Step => {
    const when = triggerOf(entry, vocabulary);
    const unknowable = leaderRefusalOf([{ when, inject: [] }], vocabulary.leaderProblem);
    if (unknowable !== undefined) return reject(context, unknowable, 'who');
    try {
      const actions = entry.faultActionList.split(',').filter((action) => action.trim() !== '');
      const inject = actions.flatMap((action) => faultsOf(action, vocabulary));
      const problem = inject.map((fault) => descriptorOf(fault.kind).misfit?.(when, fault)).find(Boolean);
      return problem === undefined ? { when, times: 1, inject } : reject(context, problem, 'faultActionList');
    } catch (error) {
      return reject(context, (error as Error).message, 'faultActionList');
    }
  });
  return z.array(step);
}

/** The direction is implied: appends go from the leader, and their replies to it. */
function triggerOf(
  { when, who, msgType }: z.infer<typeof entrySchema>,
  { nativeTypes }: Vocabulary,
): MessageTrigger {
  const isAppend = msgType === 'MsgApp';
  const action = isAppend === (who === 'Leader') ? 'send' : 'receive';
  // Where the protocol has a message of this very name, the paper's tool counts all of them, empty appends too.
  const message = nativeTypes.includes(msgType) ? msgType : isAppend ? 'append' : 'append-reply';
  const at =
    `${when === 'Before' ? 'before' : 'after'}-${who === 'Leader' ? 'leader' : 'follower'}-${action}` as const;
  return { kind: 'message', at, message };
}

function faultsOf(action: string, { nodes }: Vocabulary): Fault[] {
  const [name = '', ...words] = action.trim().split(/\s+/);
  if (!Object.hasOwn(PARAMETERS, name)) throw new Error(unknownName('action', name, Object.keys(PARAMETERS)));
  const known = name as keyof typeof PARAMETERS;
  const parameters: readonly string[] = PARAMETERS[known];
  if (words.length !== parameters.length) throw new Error(`expected ${name} ${parameters.join(' ')}`);

  const word = (parameter: string): string => words[parameters.indexOf(parameter)] ?? '';
  // As in the paper's tool, whose own files hold the misspelling "fasle".
  const isOn = (parameter: string): boolean => word(parameter) !== 'false';
  const number = (parameter: string, least = 0, most = 1_000_000): number => {
    const value = /^[+-]?\d+$/.test(word(parameter)) ? Number(word(parameter)) : NaN;
    if (value >= least && value <= most) return value;
    throw new Error(
      `${parameter} of ${name} must be a whole number from ${least} to ${most}, not "${word(parameter)}"`,
    );
  };
  const node = (): string =>
    SERVICE_PREFIX + (nodes.toSorted(byName)[number('NODE', 1, nodes.length) - 1] ?? '');

  switch (known) {
    case 'EnumMessageFault': {
      const ms = isOn('DELAY?') ? number('MS') : 0;
      const delta = isOn('TERM?') ? number('DELTA', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER) : 0;
      return [
        ...(ms > 0 ? [{ kind: 'delay', ms } as const] : []),
        ...(delta === 0 ? [] : [{ kind: 'term', change: 'add', amount: String(delta) } as const]),
        ...(isOn('DROP?') ? [{ kind: 'drop' } as const] : []),
      ];
    }
    case 'EnumRestartNode':
      return [{ kind: 'restart', node: node() }];
    case 'EnumNetworkLoss':
      return [
        {
          kind: 'network-loss',
          node: node(),
          percent: number('PERCENT', 1, 100),
          forMs: 1000 * number('SECONDS'),
        },
      ];
    case 'EnumCPUHog': {
      const forMs = 1000 * number('SECONDS', 1, LONGEST_LOAD_MS / 1000);
      return [{ kind: 'cpu-load', node: node(), percent: number('PERCENT', 1, 100), forMs }];
    }
    case 'EnumNetworkDelay':
      return [{ kind: 'network-delay', node: node(), ms: number('MS'), forMs: 1000 * number('SECONDS') }];
  }
}
