/** What each check's finding means, for someone who knows no oracle. The finding's own summary has the particulars. */
import type { ShownFinding } from '../data.ts';

/** By check, by the anomaly of a history, and for checks that are not here by oracle. */
const SENTENCES = new Map<string, string>(
  Object.entries({
    linearizability: 'Clients saw results that no order of their operations can explain.',
    'stale-read': 'A client read a value that had already been overwritten.',
    'unwritten-read': 'A client read a value that nobody had written.',
    'uncommitted-read': 'A client read a value that the cluster never committed.',
    'double-cas': 'Two compare-and-swaps both replaced the same value.',
    'wrong-cas': 'A compare-and-swap acted on a value that the key did not hold.',
    'lost-write': 'A write was acknowledged and then lost.',
    'unwritten-value': 'The cluster ended up with a value that nobody wrote.',
    'duplicate-insert': 'One insert was applied more than once.',
    'lost-insert': 'An insert was acknowledged and then lost.',
    'unwritten-insert': 'The cluster kept a row whose insert had failed, or was never sent.',
    'early-expiry': 'A key vanished although its lease was being kept alive.',
    'stale-listing': 'A listing lacked a key that had been written before it began.',
    'transaction-unwritten': 'A transaction read a value that nobody had written.',
    'transaction-cycle': 'Transactions saw each other in a way that no order explains.',
    'watch-repeat': 'A watch gave a change twice, or one from before its start.',
    'watch-order': 'A watch gave changes out of order.',
    'watch-gap': 'A watch skipped a change.',
    'watch-unwritten': 'A watch gave a change that nobody made.',
    'replicas-differ': 'The nodes held different data after the cluster had settled.',
    'replica-behind': 'A node never caught up after the faults had ended.',

    'two-leaders': 'Two nodes led the same term.',
    'two-votes': 'A node voted for two candidates in one term.',
    'stale-term-accepted': 'A node obeyed a message from a term that it knew to be over.',
    'commit-fell': 'A leader took back part of what it had committed.',
    'entries-differ': 'Two different entries were sent for the same place in the log.',
    'committed-entry-replaced': 'A leader replaced an entry that was already committed.',

    'no-committed-write': 'The cluster took no more writes after the faults had ended.',
    'no-leader': 'The cluster had no leader after the faults had ended.',
    'endless-elections': 'Elections never stopped after the faults had ended.',
    'endless-rejections': 'A node kept rejecting appends after the faults had ended.',
    'endless-snapshots': 'Snapshots were sent again and again after the faults had ended.',
    'check-program': 'Your check program did not pass after the faults had ended.',

    panic: 'A node hit a fatal error.',
    crash: 'A node exited by itself.',
    'output-pattern': 'A node gave output that your patterns call a failure.',

    inconsistency: 'The cluster broke a promise about its data.',
    'out-of-service': 'The cluster stopped serving its clients.',
    'cluster-status': 'The cluster did not settle.',
    'unexpected-output': 'A node gave output that a healthy one does not.',
  }),
);

export function shownFinding(
  { oracle, check, summary, model }: Omit<ShownFinding, 'sentence'>,
  anomaly = '',
): ShownFinding {
  const sentence = SENTENCES.get(anomaly) ?? SENTENCES.get(check) ?? SENTENCES.get(oracle) ?? summary;
  return { sentence, summary, oracle, check, model };
}
