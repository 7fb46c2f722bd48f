/** Turns the events of any command into test cases, so that no command needs to know of JUnit. */
import type { Violation } from '../../checker/oracle.ts';
import { signatureOf } from '../../model/records/finding.ts';
import type { Verdict } from '../../model/records/finding.ts';
import { describeEvent } from '../text/describe.ts';
import type { Event, FuzzResult, RunResult } from '../events.ts';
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

export class CaseCollector {
  /** The most telling round so far. It is a case of its own unless a replay claims it. */
  #round: RunResult | undefined;

  /** The cases that an event completes. */
  of(event: Event): TestCase[] {
    switch (event.kind) {
      case 'result':
        if (this.#round?.verdict !== 'fail') this.#round = event;
        return [];
      case 'replay': {
        const [round] = this.rest();
        const lines = [...(round?.lines ?? []), ...describeEvent(event)];
        const message = event.reason ?? round?.message;
        return [
          { group: 'replay', name: event.file, verdict: event.verdict, message, type: round?.type, lines },
        ];
      }
      case 'campaign':
        return casesOfCampaign(event);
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

  /** The case of a round that nothing has claimed. */
  rest(): TestCase[] {
    const round = this.#round;
    this.#round = undefined;
    return round ? [caseOf('run', 'round', round, describeEvent({ ...round, kind: 'result' }))] : [];
  }
}

/** A finding is named by its signature, so that CI knows it again in the next campaign. */
function casesOfCampaign(campaign: FuzzResult): TestCase[] {
  if (campaign.findings.length === 0) {
    return [caseOf('fuzz', 'campaign', campaign, describeEvent({ ...campaign, kind: 'campaign' }))];
  }
  return campaign.findings.map((finding) =>
    caseOf('fuzz', signatureOf(finding), { verdict: 'fail', findings: [finding] }, describeGroup(finding)),
  );
}
