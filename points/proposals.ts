/** Says how each point can be reported: by a line that it logs already, or by a call of the client. */
import { stringify } from 'yaml';
import { byName } from '../model/parsing/names.ts';
import type { ClaimedPoint } from './llm/answer.ts';
import { KINDS, type Kind } from './kinds.ts';
import { statementsOf, type SourceFile } from './source/source.ts';

const LONGEST_STEM_CHARACTERS = 48;

export type Reporting =
  /** `alsoMatches` lists, as FILE:LINE, the other log statements that the pattern would count. */
  | { readonly via: 'log'; readonly log: string; readonly alsoMatches: readonly string[] }
  /** `client`: the source makes the call already. `none`: no call can be added safely. */
  | { readonly via: 'patch' | 'client' | 'none' };

export type ProposedPoint = {
  readonly file: string;
  readonly line: number;
  readonly function: string;
  readonly kind: Kind;
  readonly reason: string;
  /** Points with one log pattern share a name, so that a line counts once. */
  readonly name: string;
  readonly weight: number;
} & Reporting;

export interface Proposal {
  readonly claim: ClaimedPoint;
  readonly point: ProposedPoint;
}

/** The format of each log statement, by its FILE:LINE. */
type Formats = readonly { readonly place: string; readonly format: string }[];

function formatsIn(file: SourceFile): Formats {
  return statementsOf(file).flatMap(({ line, log }) =>
    log?.line === line ? { place: `${file.path}:${line}`, format: log.format } : [],
  );
}

function reportingOf({ statement, file }: ClaimedPoint, formats: Formats): Reporting {
  const { log, insertion, reportedAs } = statement;
  if (reportedAs !== undefined) return { via: 'client' };
  if (!log) return { via: insertion ? 'patch' : 'none' };
  const pattern = new RegExp(log.pattern);
  const alsoMatches = formats
    .filter(({ place, format }) => pattern.test(format) && place !== `${file.path}:${log.line}`)
    .map(({ place }) => place);
  return { via: 'log', log: log.pattern, alsoMatches };
}

/** Names go into source and YAML, so they are made of the kind and the function's name, never of the model's words. */
function stemOf({ kind, within }: ClaimedPoint): string {
  const words = `${kind} ${within.name}`.replace(/([a-z\d])([A-Z])/g, '$1 $2').toLowerCase();
  return (
    words
      .slice(0, LONGEST_STEM_CHARACTERS)
      .match(/[a-z\d]+/g)
      ?.join('-') ?? kind
  );
}

/** In the order of the source, however the answers arrived. */
export function propose(claims: readonly ClaimedPoint[], files: readonly SourceFile[]): Proposal[] {
  const formats = files.flatMap(formatsIn);
  const taken = new Set(files.flatMap(statementsOf).flatMap(({ reportedAs }) => reportedAs ?? []));
  const namesByLog = new Map<string, string>();
  const freshName = (stem: string): string => {
    let name = stem;
    for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
    taken.add(name);
    return name;
  };
  return claims
    .toSorted((a, b) => byName(a.file.path, b.file.path) || a.statement.line - b.statement.line)
    .map((claim) => {
      const { file, within, statement, kind, reason } = claim;
      const reporting = reportingOf(claim, formats);
      const known = reporting.via === 'log' ? namesByLog.get(reporting.log) : statement.reportedAs;
      const name = known ?? freshName(stemOf(claim));
      if (reporting.via === 'log') namesByLog.set(reporting.log, name);
      const place = { file: file.path, line: statement.line, function: within.name };
      return { claim, point: { ...place, kind, reason, name, weight: KINDS[kind].weight, ...reporting } };
    });
}

/** A Compose override file, or no text if nothing can be reported. A shared name takes its greatest weight. */
export function overrideOf(points: readonly ProposedPoint[]): string {
  const weights = new Map<string, number>();
  const settings = new Map<string, number | { weight: number; log: string }>();
  for (const point of points.filter(({ via }) => via !== 'none')) {
    const weight = Math.max(point.weight, weights.get(point.name) ?? 0);
    weights.set(point.name, weight);
    settings.set(point.name, point.via === 'log' ? { weight, log: point.log } : weight);
  }
  return settings.size === 0
    ? ''
    : stringify({ 'x-conan': { points: settings } }, { lineWidth: 0, singleQuote: true });
}
