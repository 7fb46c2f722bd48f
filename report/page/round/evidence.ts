/**
 * Finds a finding's evidence on the timeline. It goes by the shapes in the evidence and not by the check's name, so
 * a new check that quotes messages, operations or output needs nothing here.
 */
import { stringify } from 'yaml';
import { EXIT_POINT } from '../../../campaign/points.ts';
import { isMapping, partsOf, type EvidencePart } from '../../../model/records/evidence.ts';
import type { HistoryEvent } from '../../../model/records/history.ts';
import { show } from '../../../model/words.ts';
import { BUILT_IN_WORKLOADS } from '../../../workloads/workload-set.ts';
import type { Remark } from '../../../workloads/workload.ts';
import type { ShownOperation } from './calls.ts';
import type { Caption, Note, Timeline } from '../data.ts';
import { readable } from './logs.ts';
import type { RoundRecords } from './timeline.ts';

export function anomalyIn(evidence: unknown): string | undefined {
  const anomaly = partsOf(evidence)[0]?.anomaly;
  return isText(anomaly) ? anomaly : undefined;
}

export function evidenceText(evidence: unknown): string {
  const asText = (key: unknown, value: unknown): unknown =>
    key === 'output' && Array.isArray(value) && value.every(isText) ? value.map(readable).join('\n') : value;
  return stringify(evidence ?? {}, asText, { lineWidth: 0 });
}

export function locate(
  evidence: unknown,
  summary: string,
  remarks: readonly Remark[],
  records: RoundRecords,
): Caption[] {
  const parts = partsOf(evidence);
  const captions = parts.flatMap((part) => [
    ...onTheWire(part, records),
    ...operationsIn(part, records.operations).map((operation) => tellOperation(operation, records.timeline)),
    ...inTheOutput(part, records),
    ...ofACrash(part, summary, records),
  ]);
  // What is concluded comes after what is quoted, where their times are the same.
  captions.push(...remarks.flatMap((remark) => tellRemark(remark, records)));
  captions.push(...parts.flatMap((part) => atTheEnd(part, records)));
  const distinct = new Map(captions.map((caption) => [`${caption.ms} ${caption.text}`, caption]));
  if (distinct.size === 0) {
    return [{ ms: records.settledMs, kind: 'evidence', text: `At the end: ${summary}` }];
  }
  return [...distinct.values()].sort((one, other) => one.ms - other.ms);
}

function onTheWire({ kind, id, ms, node, point }: EvidencePart, { timeline }: RoundRecords): Caption[] {
  if (kind === 'state' && isNumber(ms) && isText(node) && isText(point)) {
    return [{ ms, kind: 'evidence', node, text: `${node} shows a ${point}.` }];
  }
  const index = kind === 'message' ? timeline.arrows.findIndex(({ record }) => record.id === id) : -1;
  const { record, label } = timeline.arrows[index] ?? {};
  if (!record) return [];
  const inTerm = record.term === undefined ? '' : ` in term ${record.term}`;
  const text = `${record.from} sends ${label} to ${record.to}${inTerm}.`;
  return [{ ms: record.ms, kind: 'evidence', node: record.from, text, subject: { list: 'arrows', index } }];
}

function operationsIn(part: EvidencePart, operations: readonly ShownOperation[]): ShownOperation[] {
  const { line, process, node, key, source, ms = part.endedMs } = part;
  const first = (fits: (operation: ShownOperation) => boolean): ShownOperation[] => {
    const found = operations.find(fits);
    return found ? [found] : [];
  };
  if (isNumber(line)) return first(({ invokedAt }) => invokedAt === line - 1);
  if (source === 'client' && isText(line)) {
    return first(({ outcome }) => outcome.node === node && outcome.error === line);
  }
  if (isNumber(ms) && !('kind' in part)) {
    const isBy = (event: HistoryEvent): boolean =>
      process === undefined ? event.node === node : event.process === process;
    return first(({ outcome }) => outcome.ms === ms && isBy(outcome));
  }
  if (!isText(key)) return [];
  const held = isMapping(part.values) ? Object.values(part.values) : [];
  const values = [part.value, part.final, ...held].filter(isNumber);
  return values.flatMap((value) =>
    first(({ invocation }) => BUILT_IN_WORKLOADS.writesOf(invocation)[key] === value),
  );
}

function tellOperation({ outcome, call, answer }: ShownOperation, { calls, bands }: Timeline): Caption {
  const { node, toMs: ms } = call;
  const band = bands.find((each) => each.node === node && each.fromMs <= ms && ms < each.toMs);
  const who = band?.role === 'leader' ? `${node}, acting as leader of term ${band.term ?? '?'},` : node;
  const question = `a client's ${call.question}`;
  const cause = outcome.error === undefined ? '.' : `: ${outcome.error}`;
  const predicate = {
    ok: answer === undefined ? `acknowledges ${question}.` : `answers ${question} with ${answer}.`,
    fail: `refuses ${question}${cause}`,
    unknown: `leaves the outcome of ${question} unknown${cause}`,
  }[call.outcome];
  const subject = { list: 'calls', index: calls.indexOf(call) } as const;
  return { ms, kind: 'evidence', node, text: `${who} ${predicate}`, subject };
}

function inTheOutput({ node, line, source }: EvidencePart, records: RoundRecords): Caption[] {
  return source === 'log' && isText(node) && isText(line) ? [printing(node, line, records)] : [];
}

function ofACrash({ nodes, output }: EvidencePart, summary: string, records: RoundRecords): Caption[] {
  if (!Array.isArray(nodes) || !Array.isArray(output)) return [];
  // The summary ends with the members' own words, if they left any.
  const cause = summary.replace(/^.*?: (exit status \d+: )?/, '').trim();
  const wasAnnounced = output.some((line) => isText(line) && line.includes(cause));
  return nodes.filter(isText).flatMap((node): Caption[] => {
    const fatalLine = wasAnnounced ? [printing(node, cause, records)] : [];
    const exit = records.timeline.notes.find(
      (note) => note.node === node && note.point === EXIT_POINT && note.ms >= (fatalLine[0]?.ms ?? 0),
    );
    return exit ? [...fatalLine, tellNote(exit, `${node} exits.`, records.timeline)] : fatalLine;
  });
}

/** In a folder whose logs have no times, it is put at the node's exit, or else at the end. */
function printing(node: string, words: string, { timeline, settledMs }: RoundRecords): Caption {
  const text = readable(words);
  const own = timeline.notes.filter((note) => note.node === node);
  const note = own.find((each) => each.text.includes(text)) ?? own.find(({ point }) => point === EXIT_POINT);
  const sentence = `${node} prints: ${text}`;
  return note
    ? tellNote(note, sentence, timeline)
    : { ms: settledMs, kind: 'evidence', node, text: sentence };
}

function tellNote(note: Note, text: string, { notes }: Timeline): Caption {
  const { ms, node } = note;
  return { ms, kind: 'evidence', node, text, subject: { list: 'notes', index: notes.indexOf(note) } };
}

function atTheEnd(part: EvidencePart, { settledMs: ms }: RoundRecords): Caption[] {
  const { node, key, values, error, leads, term } = part;
  const caption = (of: string, state: string): Caption[] => [
    { ms, kind: 'evidence', node: of, text: `At the end, ${of} ${state}` },
  ];
  if (isText(key) && isMapping(values)) {
    return Object.entries(values).flatMap(([of, value]) => caption(of, `holds ${show(value)} in ${key}.`));
  }
  if (!isText(node) || 'ms' in part) return [];
  if ('final' in part) return caption(node, `holds ${show(part.final)}${isText(key) ? ` in ${key}` : ''}.`);
  if (isText(error)) return caption(node, `fails: ${error}`);
  return leads === false && isText(term) ? caption(node, `is in term ${term}, and does not lead.`) : [];
}

function tellRemark(remark: Remark, { operations, settledMs }: RoundRecords): Caption[] {
  const { text } = remark;
  if ('node' in remark) return [{ ms: settledMs, kind: 'evidence', node: remark.node, text }];
  return partsOf(remark.after)
    .flatMap((part) => operationsIn(part, operations))
    .map(({ call }) => ({ ms: call.toMs, kind: 'evidence', node: call.node, text }));
}

function isNumber(value: unknown): value is number {
  return typeof value === 'number';
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}
