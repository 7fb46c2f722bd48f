/** Tells a round in a few sentences: the faults, the changes of leader, and a finding's evidence among them. */
import { touchedNothing } from '../../model/fault-record.ts';
import { count } from '../words.ts';
import type { Arrow, Band, Beat, Span, Story, Timeline } from './data.ts';
import { nameRoutes, routesOf } from './spells.ts';
import type { Episode } from './spells.ts';

const MOST_BEATS = 60;
const MOST_NAMES = 3;

/** For faults whose name does not make a sentence: what the node does at their start, and at their end. */
const PHRASES = new Map<string, readonly [start: string, end: string]>([
  ['pause', ['is paused', 'runs again']],
  ['kill', ['is killed', 'is started again']],
  ['restart', ['is killed for a restart', 'is started again']],
  ['graceful-restart', ['is asked to stop', 'is started again']],
]);

/** These only end another fault, whose own end tells of it. */
const ENDING_FAULTS: readonly string[] = ['resume', 'start'];
const INSTANT_FAULTS: readonly string[] = ['reset', 'reconnect'];

const PARTICIPLES = new Map([
  ['drop', 'dropped'],
  ['delay', 'delayed'],
  ['duplicate', 'duplicated'],
  ['reorder', 'overtaken'],
  ['reset', 'lost to a reset'],
]);

export function backgroundOf({ arrows, bands }: Timeline, episodes: readonly Episode[]): Beat[] {
  return inOrder([...episodes.flatMap(tellEpisode), ...tellMessageFaults(arrows), ...tellLeaders(bands)]);
}

export function storyOf(timeline: Timeline, background: readonly Beat[], evidence: readonly Beat[]): Story {
  const lastMs = evidence.at(-1)?.ms ?? timeline.toMs;
  const cut = background.findLastIndex(({ ms }) => ms <= lastMs) + 1;
  const from = Math.max(0, Math.min(cut - MOST_BEATS * 0.9, background.length - MOST_BEATS));
  const near = background.slice(from, from + MOST_BEATS);
  const openings = evidence.flatMap((beat) => tellOpening(beat, timeline, [...near, ...evidence]));
  const beats = inOrder([...near, ...openings, ...evidence]);
  return { beats, focus: evidence.length > 0 ? focusOf(evidence, timeline, near) : spanOf(timeline) };
}

/** The evidence, and if no fault falls within it, as far back as the last one. */
function focusOf(evidence: readonly Beat[], { calls }: Timeline, background: readonly Beat[]): Span {
  const toMs = Math.max(...evidence.map(({ ms }) => ms));
  const fromMs = Math.min(...evidence.map(({ ms, call = -1 }) => calls[call]?.fromMs ?? ms));
  const lastFault = background.findLast(({ kind, ms }) => kind === 'fault' && ms < toMs);
  return { fromMs: Math.min(fromMs, lastFault?.ms ?? Infinity), toMs };
}

function spanOf({ fromMs, toMs }: Span): Span {
  return { fromMs, toMs };
}

/** An operation's start is worth a sentence of its own if something happens while it is open. */
function tellOpening({ call: index = -1 }: Beat, { calls }: Timeline, others: readonly Beat[]): Beat[] {
  const call = calls[index];
  if (!call || !others.some(({ ms }) => call.fromMs < ms && ms < call.toMs)) return [];
  const text = `A client sends its ${call.question} to ${call.node}.`;
  return [{ ms: call.fromMs, kind: 'evidence', node: call.node, text, call: index }];
}

function tellEpisode({ start, end, routes, held }: Episode): Beat[] {
  const { fault, node } = start;
  if (ENDING_FAULTS.includes(fault)) return [];
  const beat = (ms: number, text: string): Beat => ({ ms, kind: 'fault', node, text });
  const place = routes.length > 0 ? ` ${nameRoutes(routes)}` : node === undefined ? '' : ` at ${node}`;
  if (end && touchedNothing(end)) return [beat(start.ms, `A ${fault}${place} touches nothing.`)];
  if (INSTANT_FAULTS.includes(fault)) return [beat(start.ms, `Connections${place} are reset.`)];
  if (fault === 'hold') {
    const ending = end && beat(end.ms, `The hold${place} ends${tellArrivals(held, end.ms)}.`);
    return [beat(start.ms, `Messages${place} are held back.`), ...(ending ? [ending] : [])];
  }
  const [begins, ends] = PHRASES.get(fault)?.map((phrase) => `${node ?? 'A node'} ${phrase}.`) ?? [];
  return [
    beat(start.ms, begins ?? `A ${fault}${place} begins.`),
    ...(end ? [beat(end.ms, ends ?? `The ${fault}${place} ends.`)] : []),
  ];
}

/** Old news that arrives as if it were fresh is what a hold is for, so the oldest that says something is named. */
function tellArrivals(held: readonly Arrow[], endMs: number): string {
  const arriving = held.filter(({ record: { deliveredMs = -Infinity } }) => deliveredMs >= endMs);
  const [oldest] = arriving;
  if (!oldest) return '';
  const telling = arriving.filter(({ isRoutine }) => !isRoutine);
  const age = Math.round(endMs - oldest.record.ms);
  const first = telling.length > 0 ? `, first ${namesOf(telling)}` : '';
  return `, and lets through ${count(arriving.length, 'message')} up to ${age} ms old${first}`;
}

/** One sentence for all that one step did in one way. */
function tellMessageFaults(arrows: readonly Arrow[]): Beat[] {
  const groups = new Map<string, { readonly deed: string; readonly first: number; arrows: Arrow[] }>();
  for (const [index, arrow] of arrows.entries()) {
    for (const applied of arrow.record.faults ?? []) {
      const { step, injection, fault, term, index: position, commit, reject, delayMs } = applied;
      if (fault === 'hold') continue;
      const forged = `forged to say ${fault} ${String(term ?? position ?? commit ?? reject)}`;
      const deed = `${PARTICIPLES.get(fault) ?? forged}${fault === 'delay' ? ` by ${delayMs} ms` : ''}`;
      const key = [injection, step, fault].join();
      const group = groups.get(key) ?? { deed, first: index, arrows: [] };
      groups.set(key, group);
      group.arrows.push(arrow);
    }
  }
  return [...groups.values()].flatMap(({ deed, first, arrows: struck }): Beat[] => {
    const { ms, from } = struck[0]?.record ?? {};
    const subject = `${count(struck.length, 'message')} ${nameRoutes(routesOf(struck))} (${namesOf(struck)})`;
    const text = `${subject} ${struck.length === 1 ? 'is' : 'are'} ${deed}.`;
    return ms === undefined ? [] : [{ ms, kind: 'fault', node: from, text, arrow: first }];
  });
}

function tellLeaders(bands: readonly Band[]): Beat[] {
  return bands.flatMap(({ node, role, term = '?', fromMs: ms }, index): Beat[] => {
    const before = bands[index - 1];
    if (role === 'leader')
      return [{ ms, kind: 'role', node, text: `${node} becomes leader of term ${term}.` }];
    const stepsDown = before?.node === node && before.role === 'leader' && role !== 'down';
    return stepsDown ? [{ ms, kind: 'role', node, text: `${node} steps down.` }] : [];
  });
}

function namesOf(arrows: readonly Arrow[]): string {
  return [...new Set(arrows.map(({ label }) => label))].slice(0, MOST_NAMES).join(', ');
}

function inOrder(beats: Beat[]): Beat[] {
  return beats.sort((one, other) => one.ms - other.ms);
}
