import { count, seconds } from '../../../model/words.ts';
import type { RoundFinding, RoundPage } from '../data.ts';
import { element, fill, folded, note, type Child } from './dom.ts';
import { DiagramView } from './diagram-view.ts';
import { headlineWithoutFinding, masthead, particulars, replayHelp } from './heading.ts';

export function roundView(page: RoundPage): Child[] {
  const { timeline, findings, untimedLogs } = page;
  const [first] = findings;
  const view = new DiagramView(timeline, first?.story ?? page.story);
  const headline = element('div', {}, element('h1', {}, headlineWithoutFinding(page)));
  const evidence = element('div');
  const describe = (finding: RoundFinding): void => {
    fill(headline, [element('h1', {}, finding.sentence), ...particulars(finding)]);
    fill(evidence, [folded('The evidence in full', JSON.stringify(finding.evidence ?? {}, null, 2))]);
  };
  if (first) describe(first);

  const choices = findings.map((finding) => {
    const onchange = (): void => {
      describe(finding);
      view.tell(finding.story);
    };
    const input = element('input', { type: 'radio', name: 'finding', checked: finding === first, onchange });
    return element('label', {}, input, finding.check);
  });
  const { arrows, calls, toMs } = timeline;
  return [
    masthead(page, [seconds(toMs), count(arrows.length, 'message'), count(calls.length, 'client operation')]),
    choices.length > 1 && element('div', { className: 'bar' }, `${choices.length} findings:`, ...choices),
    headline,
    ...page.remarks.map(note),
    ...view.render(),
    ...replayHelp(page.file),
    evidence,
    ...untimedLogs.map(({ name, text }) => folded(`The log of ${name}, whose lines have no times`, text)),
  ];
}
