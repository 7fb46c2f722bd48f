/** Events as lines for people. */
import { quote } from 'shlex';
import type { RoundLine } from '../../model/records/campaign.ts';
import { shortfallsOf } from '../../checker/tested/steps.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { describeBasis, describeRefusal } from './basis.ts';
import { describeCheck, describeConflicts } from './describe-check.ts';
import { describeDoctor } from './doctor.ts';
import type { DownResult, Event, FuzzResult, ReplayResult, RunResult, Start } from '../events.ts';
import { describeCheckpoint, describeExploration } from './exploration.ts';
import { describeFinding, describeGroup, describeShrink, describeTrial } from './findings.ts';
import { describeLive } from './live.ts';
import { describeMessageFaults, describeRequestFaults } from '../message-faults.ts';
import { describePointCoverage } from './point-coverage.ts';
import { describeState } from '../trace/words.ts';
import { describeSuite } from './suite.ts';
import { describeSystemFault } from '../system-faults.ts';
import { count, seconds } from '../../model/words.ts';

const MOST_FINDINGS_LISTED = 10;
const NOTABLE_POINTS = ['election', 'leader'];

export function describeEvent(event: Event): string[] {
  switch (event.kind) {
    case 'start':
      return [describeStart(event)];
    case 'status':
    case 'injection':
    case 'heal':
      return describeLive(event);
    case 'finding':
      return [`finding:${describeFinding(event)}`];
    case 'round':
      return describeRound(event);
    case 'result':
      return describeResult(event);
    case 'campaign':
      return describeCampaign(event);
    case 'replay':
      return describeReplay(event);
    case 'suite':
      return describeSuite(event);
    case 'trial':
      return [describeTrial(event)];
    case 'shrink':
      return describeShrink(event);
    case 'checkpoint':
      return [describeCheckpoint(event)];
    case 'exploration':
      return describeExploration(event);
    case 'check':
      return describeCheck(event);
    case 'doctor':
      return describeDoctor(event);
    case 'down':
      return describeDown(event);
    default:
      return describeRecord(event).map((line) => `${seconds(event.ms, 3).padStart(10)}  ${line}`);
  }
}

function describeStart({ runtime, system, members, seed }: Start): string {
  return `runtime ${runtime}: ${system} on ${members.join(', ')}${seed === undefined ? '' : `; seed ${seed}`}`;
}

/** Only what stands out: the trace has the rest. */
function describeRecord(record: TraceRecord): string[] {
  switch (record.kind) {
    case 'message':
      return describeMessageFaults(record);
    case 'request':
    case 'response':
      return describeRequestFaults(record);
    case 'fault':
      return describeSystemFault(record);
    case 'state':
      return record.source === 'process' || NOTABLE_POINTS.includes(record.point)
        ? [describeState(record)]
        : [];
  }
}

function describeRound(line: RoundLine): string[] {
  const { round, verdict, reason, fitness, durationMs, operator, motifs, findings } = line;
  const origin = motifs?.map(({ motif }) => motif).join(' + ') ?? operator ?? 'random seed';
  const details = `${origin}, fitness ${fitness}, ${seconds(durationMs)}`;
  return [
    `round ${round}: ${verdict} (${details})${reason ? `: ${reason}` : ''}`,
    ...findings.map(describeFinding),
  ];
}

function describeResult(result: RunResult): string[] {
  const { verdict, reason, findings, doubts, steps, touchedNothing, refusing, out, file } = result;
  const basis = `${describeBasis(result.basis)}, in ${seconds(result.durationMs)}`;
  const remarks = new Set([
    ...doubts,
    ...steps.flatMap((step) => shortfallsOf(step, touchedNothing)),
    ...refusing.map(describeRefusal),
  ]);
  return [
    ...(reason === undefined ? [`${verdict}: ${basis}`] : [`${verdict}: ${reason}`, `  ${basis}`]),
    ...findings.flatMap((finding) => [describeFinding(finding), ...describeConflicts(finding)]),
    ...[...remarks].filter((remark) => !reason?.endsWith(remark)).map((remark) => `  ${remark}`),
    ...(file === undefined ? [] : [`  conan-proxy replay ${quote(file)}`]),
    `  results in ${out}`,
  ];
}

function describeReplay({ verdict, reason, basis, reproduced, judged, out }: ReplayResult): string[] {
  return [
    `${verdict}: reproduced in ${reproduced} of ${count(judged, 'judged round')}; results in ${out}`,
    `  ${reason ?? describeBasis(basis)}`,
  ];
}

function describeCampaign(campaign: FuzzResult): string[] {
  const { verdict, reason, rounds, basis, faultModel, durationMs, findings, points, out } = campaign;
  const total = count(rounds.pass + rounds.fail + rounds.unknown, 'round');
  const unlisted = findings.length - MOST_FINDINGS_LISTED;
  return [
    `${verdict}: ${total} in ${seconds(durationMs)}: ${rounds.pass} passed, ${rounds.fail} failed, ${rounds.unknown} unknown`,
    ...(reason === undefined ? [] : [`  ${reason}`]),
    `  ${describeBasis(basis)}`,
    ...campaign.refusing.map((member) => `  ${describeRefusal(member)}`),
    ...(faultModel === 'forged' ? [] : ['  forged terms were not tried; --fault-model forged adds them']),
    ...describePointCoverage(points),
    ...findings.slice(0, MOST_FINDINGS_LISTED).flatMap(describeGroup),
    ...(unlisted > 0 ? [`  and ${unlisted} more`] : []),
    `  results in ${out}`,
  ];
}

function describeDown({ removed, live }: DownResult): string[] {
  return [
    ...(removed.length === 0
      ? ['nothing to remove']
      : removed.map((out) => `removed what the run of ${out} had started`)),
    ...live.map((out) => `still running: stop it with conan-proxy down --out ${quote(out)}`),
  ];
}
