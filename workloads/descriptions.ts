/** Operations and findings in words, as their workloads put them. */
import { z } from 'zod';
import { callsOf } from '../checker/calls.ts';
import { attempt } from '../model/errors.ts';
import type { Finding } from '../model/records/finding.ts';
import type { HistoryEvent } from '../model/records/history.ts';
import { BUILT_IN_WORKLOADS, type WorkloadSet } from './workload-set.ts';

const text = z.string();
const operationWords = z.object({ question: text, answer: text.optional() });
const remark = z.union([z.object({ text, after: z.looseObject({}) }), z.object({ text, node: text })]);
const findingWords = z.object({ sentence: text, remarks: z.array(remark) });

/** A plug-in's words for one round. They are saved with it, so that a page needs none of the plug-in's code. */
export const descriptionsSchema = z.object({
  /** By the index of the invocation in the history. */
  operations: z.record(text, operationWords),
  /** By `check`. */
  findings: z.record(text, findingWords),
});

type OperationWords = z.infer<typeof operationWords>;
type FindingWords = z.infer<typeof findingWords>;
export type Descriptions = z.infer<typeof descriptionsSchema>;

/** `outcome` is the operation's last line. */
export function describeOperation(outcome: HistoryEvent, workloads = BUILT_IN_WORKLOADS): OperationWords {
  const kind = workloads.operations.get(outcome.f);
  return {
    question: wordsFrom(text, () => kind?.question?.(outcome)) ?? outcome.f,
    answer: outcome.type === 'ok' ? wordsFrom(text, () => kind?.answer?.(outcome)) : undefined,
  };
}

/** Nothing for a finding that no workload has a sentence for. */
export function describeFinding(
  { check, evidence }: { readonly check: string; readonly evidence?: unknown },
  workloads = BUILT_IN_WORKLOADS,
): FindingWords | undefined {
  const sentence = workloads.sentences.get(check);
  if (sentence === undefined) return undefined;
  const owner = workloads.workloads.find(({ sentences = {} }) => check in sentences);
  const remarks = wordsFrom(findingWords.shape.remarks, () => {
    const [example] = (evidence as { examples: [object] }).examples;
    return owner?.remarks?.(example);
  });
  return { sentence, remarks: remarks ?? [] };
}

/** The words that the built-in workloads could not give. Nothing if there are none. */
export function describePluginsPart(
  history: readonly HistoryEvent[],
  findings: readonly Finding[],
  workloads: WorkloadSet,
): Descriptions | undefined {
  const operations = [...callsOf(history)]
    .filter(({ outcome }) => !BUILT_IN_WORKLOADS.operations.has(outcome.f))
    .map(({ invokedAt, outcome }) => [invokedAt, describeOperation(outcome, workloads)] as const);
  const described = findings.flatMap((finding) => {
    const words = describeFinding(finding) ? undefined : describeFinding(finding, workloads);
    return words ? [[finding.check, words] as const] : [];
  });
  if (operations.length + described.length === 0) return undefined;
  return { operations: Object.fromEntries(operations), findings: Object.fromEntries(described) };
}

/** A plug-in's code may fail, and saved evidence may have any shape. Neither is worth losing a verdict or a page for. */
function wordsFrom<Words>(schema: z.ZodType<Words>, describe: () => unknown): Words | undefined {
  return attempt(() => schema.optional().parse(describe()));
}
