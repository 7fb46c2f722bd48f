/** What `status`, `inject` and `heal` tell. */
import type { PublishedAddress, RuntimeName } from '../../model/cluster.ts';
import { isOpen } from '../../model/sequence/injection.ts';
import type { FaultInForce, InjectionStatus, StepHits } from '../../model/sequence/injection.ts';
import type { ClusterStatus, MemberStatus } from '../../model/records/status.ts';
import { count, inColumns, present, seconds } from '../../model/words.ts';

const MOST_CLOSED_LISTED = 5;

/** No heartbeat is this far apart from the next. */
const NOTABLE_SILENCE_MS = 2000;

export interface LiveStatus extends ClusterStatus {
  readonly out: string;
  readonly runtime: RuntimeName;
  readonly system: string;
  /** The paths of its Compose files. */
  readonly compose: readonly string[];
  readonly ports: readonly PublishedAddress[];
}

export type LiveEvent =
  | ({ readonly kind: 'status' } & LiveStatus)
  | ({ readonly kind: 'injection' } & InjectionStatus)
  | { readonly kind: 'heal'; readonly healed: readonly InjectionStatus[] };

export function describeHeal({ healed }: LiveEvent & { kind: 'heal' }): string[] {
  return healed.length === 0 ? ['nothing to heal'] : healed.flatMap(describeInjection);
}

export function describeStatus(status: LiveStatus): string[] {
  const { system, runtime, ms, out, members, injections } = status;
  const unlisted = injections.filter((each) => !isOpen(each)).slice(0, -MOST_CLOSED_LISTED);
  return [
    `${system} on ${runtime}, up for ${seconds(ms, 0)}; results in ${out}`,
    ...inColumns([
      ['NODE', 'ROLE', 'TERM', 'COMMIT', status.ports.length > 0 ? 'PUBLISHED' : '', ''],
      ...members.map((each) => cellsOf(each, status)),
    ]),
    ...injections.filter((each) => !unlisted.includes(each)).flatMap(describeInjection),
  ];
}

function cellsOf(
  { node, role, term, commit, silentMs = 0, process }: MemberStatus,
  { leader, ports }: LiveStatus,
): string[] {
  const notes = present([
    process !== 'running' && process,
    role === 'leader' && node !== leader && 'deposed',
    silentMs >= NOTABLE_SILENCE_MS && `silent for ${seconds(silentMs, 0)}`,
  ]);
  const published = ports.flatMap(({ service, address }) => (service === node ? address : []));
  return [node, role ?? '-', term ?? '-', commit ?? '-', published.join(' '), notes.join(', ')];
}

export function describeInjection({ id, title, state, steps, faults }: InjectionStatus): string[] {
  const lineOf = (hits: StepHits): string =>
    [describeHits(hits), ...faults.filter(({ step }) => step === hits.step).map(describeFault)].join('; ');
  const heading = `injection ${id}, ${state.replace('-', ' ')}: ${title}`;
  if (steps.length === 1) return steps.map((hits) => `${heading} (${lineOf(hits)})`);
  return [heading, ...steps.map((hits) => `  step ${hits.step}: ${lineOf(hits)}`)];
}

function describeHits({ fired, times }: StepHits): string {
  return fired === (times ?? fired) ? `fired ${count(fired, 'time')}` : `fired ${fired} of ${times}`;
}

function describeFault({ fault, node, touched, unit }: FaultInForce): string {
  const effect = touched === undefined || unit === undefined ? '' : `, ${count(touched, unit)}`;
  return `${fault}${node === undefined ? '' : ` on ${node}`}${effect}`;
}
