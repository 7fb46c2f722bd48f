/** Turns the events of any command into test cases, so that no command needs to know of JUnit. */
import type { Violation } from '../../checker/oracle.ts';
import { signatureOf, type Verdict } from '../../model/records/finding.ts';
import { describeEvent } from '../text/describe.ts';
import type { Event, FuzzResult } from '../events.ts';
import { describeGroup } from '../text/findings.ts';
import type { TestCase } from './xml.ts';

interface CaseOutcome {
  readonly verdict: Verdict;
  readonly reason?: string;
  readonly findings?: readonly Pick<Violation, 'oracle' | 'check' | 'summary'>[];
}

export function caseOf(
  group: string,
  name: string,
  outcome: CaseOutcome,
  lines: readonly string[],
): TestCase {
  const { verdict, reason, findings: [finding] = [] } = outcome;
  const type = finding && `${finding.oracle}/${finding.check}`;
  return { group, name, verdict, message: finding?.summary ?? reason, type, lines };
}

/** The cases that an event completes. A replay takes its particulars from `round`, the most telling of its rounds. */
export function casesOf(event: Event, round: TestCase | undefined): TestCase[] {
  switch (event.kind) {
    case 'replay': {
      const { file: name, verdict, reason: message = round?.message } = event;
      const lines = [...(round?.lines ?? []), ...describeEvent(event)];
      return [{ group: 'replay', name, verdict, message, type: round?.type, lines }];
    }
    case 'campaign':
      return event.findings.length > 0
        ? event.findings.map((finding) => caseOfFinding(finding, event.findings))
        : [caseOf('fuzz', 'campaign', event, describeEvent(event))];
    case 'shrink': {
      const findings = [...event.findings, ...event.others];
      return [caseOf('shrink', 'finding', { ...event, findings }, describeEvent(event))];
    }
    case 'exploration': {
      const lines = describeEvent(event);
      return [caseOf('explore', event.peer, { verdict: event.verdict, reason: lines.at(-1) }, lines)];
    }
    case 'check':
      return [caseOf('check', event.file, event, describeEvent(event))];
    default:
      return [];
  }
}

/** A finding is named by its signature, so that CI knows it again in the next campaign. Further causes get a number. */
function caseOfFinding(finding: FuzzResult['findings'][number], all: FuzzResult['findings']): TestCase {
  const signature = signatureOf(finding);
  const place = all.filter((each) => signatureOf(each) === signature).indexOf(finding) + 1;
  const outcome = { verdict: 'fail', findings: [finding] } as const;
  return caseOf('fuzz', place > 1 ? `${signature} (${place})` : signature, outcome, describeGroup(finding));
}
