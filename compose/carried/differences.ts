/** How the cluster that runs now differs from the one of a finding. Both are redacted, so no line has a secret. */
import { diffLines } from 'diff';
import type { CarriedCluster, CarriedFile, Program } from '../../model/records/carried-cluster.ts';

const MOST_FILES = 10;
const MOST_LINES = 6;

export function differencesOf(then: CarriedCluster, now: CarriedCluster): string[] {
  const files = fileDifferences(then, now);
  const more = files.length > MOST_FILES ? [`${files.length - MOST_FILES} more files differ`] : [];
  return [
    ...programDifferences(then, now),
    ...variableDifferences(then, now),
    ...files.slice(0, MOST_FILES),
    ...more,
  ];
}

function describeProgram({ name, id }: Program): string {
  return id === undefined ? name : `${name} (${id.slice(0, 'sha256:'.length + 12)})`;
}

function programDifferences(then: CarriedCluster, now: CarriedCluster): string[] {
  const servicesByChange = new Map<string, string[]>();
  for (const service of new Set([...then.programs, ...now.programs].flatMap(({ services }) => services))) {
    const [before = [], after = []] = [then, now].map(({ programs }) =>
      programs.filter(({ services }) => services.includes(service)),
    );
    const isIn = (programs: Program[]) => (program: Program) =>
      programs.some((other) => isSame(program, other));
    if (before.every(isIn(after)) && after.every(isIn(before))) continue;
    const [was, is] = [before, after].map(
      (programs) => programs.map(describeProgram).join(' and ') || 'nothing',
    );
    const change = `${is} in place of ${was}`;
    servicesByChange.set(change, [...(servicesByChange.get(change) ?? []), service]);
  }
  return [...servicesByChange].map(([change, services]) => `${services.join(', ')}: ${change}`);
}

/** The same build under another name counts as the same. */
function isSame(a: Program, b: Program): boolean {
  return a.id !== undefined && b.id !== undefined ? a.id === b.id : a.name === b.name;
}

/** Only variables that this shell sets can differ, since the others keep their recorded values. */
function variableDifferences(then: CarriedCluster, now: CarriedCluster): string[] {
  return Object.entries(now.variables)
    .filter(([name]) => name in process.env && name !== 'PWD' && name !== 'HOME')
    .filter(([name, value]) => value !== then.variables[name] && !value.startsWith('<secret:'))
    .map(([name, value]) => `${name} is ${value}, and was ${then.variables[name] ?? 'not set in the shell'}`);
}

function fileDifferences(then: CarriedCluster, now: CarriedCluster): string[] {
  // With `--compose` a file stands for the one in the same position, whatever its name.
  const oldNameOf = (path: string): string => then.compose[now.compose.indexOf(path)] ?? path;
  const kept = Object.keys(now.files).map(oldNameOf);
  return [
    ...Object.entries(now.files).flatMap(([path, file]) =>
      fileDifference(path, then.files[oldNameOf(path)], file),
    ),
    ...Object.keys(then.files).flatMap((path) => (kept.includes(path) ? [] : `${path} is gone or not used`)),
  ];
}

function fileDifference(path: string, then: CarriedFile | undefined, now: CarriedFile): string[] {
  if (!then) return [`${path} is new`];
  if (then.text === undefined || now.text === undefined) {
    return then.text === now.text && then.sha256 === now.sha256 ? [] : [`${path} has changed`];
  }
  const lines = diffLines(then.text, now.text, { stripTrailingCr: true }).flatMap(
    ({ added, removed, value }) => {
      const changed = added || removed ? value.trimEnd().split('\n') : [];
      return changed.map((line) => `\n    ${added ? '+' : '-'} ${line.trim()}`);
    },
  );
  const more = lines.length > MOST_LINES ? `\n    and ${lines.length - MOST_LINES} more lines` : '';
  return lines.length === 0 ? [] : [`${path} has changed:${lines.slice(0, MOST_LINES).join('')}${more}`];
}
