/** Forgeries: the receiver is given another value than the sender wrote. */
import { MAX_UINT64, type Carriers } from '../../model/message.ts';
import { bigInteger, flag, mapping, reject } from '../../model/parsing/schemas.ts';
import { writeNumber } from '../../model/sequence/match.ts';
import { classAt, type Transport, type Trigger } from '../../model/sequence/sequence.ts';
import { defineFault, type FaultDescriptor } from '../descriptor.ts';
import { needsMessage } from './delivery.ts';

/** Where 64-bit arithmetic goes wrong: the two values at each end of the range, and each side of the sign bit. */
const BOUNDARIES = [0n, 1n, 2n ** 63n - 1n, 2n ** 63n, MAX_UINT64 - 1n, MAX_UINT64];
const LARGEST_SMALL_STEP = 5;

/** `amount` is a decimal string, which keeps a sequence plain JSON. */
export type NumberChange = { readonly change: 'add' | 'set'; readonly amount: string };

const numberChange = mapping({
  add: bigInteger(-MAX_UINT64, MAX_UINT64).optional(),
  set: bigInteger(0n, MAX_UINT64).optional(),
}).transform(({ add, set }, context): NumberChange => {
  if ((add === undefined) === (set === undefined)) return reject(context, 'expected either "add" or "set"');
  return { change: add === undefined ? 'set' : 'add', amount: String(add ?? set) };
});

function numberRewrite<Kind extends 'term' | 'index' | 'commit'>(
  kind: Kind,
  particulars: Partial<FaultDescriptor<Kind, NumberChange>>,
): FaultDescriptor<Kind, NumberChange> {
  return {
    kind,
    family: 'message',
    settings: numberChange,
    write: ({ change, amount }) => ({ [change]: writeNumber(amount) }),
    misfit: needsMessage(kind),
    model: 'forged',
    draw: ({ random }) =>
      random.chance(0.5)
        ? { change: 'set', amount: String(random.pick(BOUNDARIES)) }
        : { change: 'add', amount: String(random.pick([-1, 1]) * random.integer(1, LARGEST_SMALL_STEP)) },
    detail: (applied) => applied[kind] && `-> ${applied[kind]}`,
    participle: (applied) => `forged to say ${kind} ${applied[kind]}`,
    ...particulars,
  };
}

/** Every codec can rewrite a term. For the other fields, it says which messages carry them. */
function needsCarrier(field: keyof Carriers): (when: Trigger, transport: Transport) => string | undefined {
  return (when, { carriers }) => {
    if (!carriers) return `this protocol's codec cannot rewrite ${field}`;
    const message = classAt(when);
    if (message === undefined || carriers[field].includes(message)) return undefined;
    return `in this protocol ${message} has no ${field} to rewrite; these have: ${carriers[field].join(', ')}`;
  };
}

export const termRewrite = numberRewrite('term', {
  needsDecoding: true,
  detail: ({ term }, sentTerm = '') => term && `${sentTerm} -> ${term}`,
});

export const indexRewrite = numberRewrite('index', { obstacle: needsCarrier('index'), isOptIn: true });

export const commitRewrite = numberRewrite('commit', { obstacle: needsCarrier('commit'), isOptIn: true });

export const rejectRewrite = defineFault({
  kind: 'reject',
  family: 'message',
  settings: flag.nullable().transform((value) => ({ value: value ?? true })),
  aliases: { granted: flag.nullable().transform((value) => ({ value: value === false })) },
  write: ({ value }) => value,
  misfit: needsMessage('reject'),
  obstacle: needsCarrier('reject'),
  model: 'forged',
  draw: ({ random }) => ({ value: random.chance(0.5) }),
  isOptIn: true,
  detail: (applied) => (applied.reject === undefined ? undefined : `-> ${applied.reject}`),
  participle: (applied) => `forged to say reject ${applied.reject}`,
});
