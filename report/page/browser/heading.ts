/** What the pages of rounds and of campaigns have in common. */
import type { FindingFile, Heading, ShownFinding } from '../data.ts';
import { element, folded, type Child } from './dom.ts';

const MODELS = new Map([
  ['network', 'no faults beyond what a network, a crash or a slow machine can do'],
  ['protocol', 'messages were lost, repeated or reordered, which the algorithm promises to survive'],
  ['forged', 'messages were forged'],
]);

export function masthead({ name, verdict = 'unfinished' }: Heading, facts: readonly string[]): HTMLElement {
  return element('header', {}, verdictBadge(verdict), element('b', {}, name), facts.join(' · '));
}

export function verdictBadge(verdict: string): HTMLElement {
  return element('span', { className: `verdict ${verdict}` }, verdict);
}

export function headlineWithoutFinding({ verdict, reason }: Heading): string {
  if (verdict === 'pass') return 'Nothing went wrong.';
  return verdict === undefined
    ? 'This run has not ended, or was killed.'
    : `No verdict: ${reason ?? verdict}.`;
}

export function particulars({ summary, oracle, check, model }: ShownFinding): Child[] {
  const meaning = MODELS.get(model);
  return [
    element('p', { className: 'summary' }, summary),
    element('p', { className: 'faint' }, `${oracle}/${check} · ${model}${meaning ? `: ${meaning}` : ''}`),
  ];
}

export function replayHelp(file: FindingFile | undefined): Child[] {
  if (!file) return [];
  return [element('code', { className: 'command' }, file.command), folded('The finding file', file.text)];
}
