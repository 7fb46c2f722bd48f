/** The `faults` that a plug-in returns. Nothing that their code gives back is taken on trust. */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { isTaken } from '../faults/index.ts';
import type { Started } from '../faults/nemesis.ts';
import { onNode, settingsOf } from '../faults/settings.ts';
import { writingFlaw } from '../faults/spelling.ts';
import { InputError, messageOf } from '../model/errors.ts';
import { duration, flag, integer, mapping, oneOf, text } from '../model/parsing/schemas.ts';
import type { FaultEffect } from '../model/records/fault-record.ts';
import { FAULT_MODELS } from '../model/sequence/sequence.ts';
import type { TargetFault } from './target.ts';

/** Healing and Ctrl-C both wait for a nemesis, so one that hangs must be given up. */
const LONGEST_CALL_MS = 60_000;

/** For the toolkit: the parts from which the built-in faults build their settings. */
export const SETTING_PARTS = { onNode, settingsOf, duration, flag, integer, oneOf, text };

export type PluginFault = Pick<TargetFault, keyof typeof faultShape.shape>;

export const aFunction = z.custom((value) => typeof value === 'function', 'expected a function');

const faultShape = mapping({
  settings: z.object(
    { safeParse: aFunction },
    "expected a schema, such as the toolkit's settings.onNode({})",
  ),
  write: aFunction,
  model: z.union([z.enum(FAULT_MODELS), aFunction], `expected one of ${FAULT_MODELS.join(', ')}`),
  misfit: aFunction,
  obstacle: aFunction,
  draw: aFunction,
  isOptIn: z.boolean(),
  shrink: aFunction,
  story: mapping({ start: z.string(), end: z.string().optional() }),
  start: aFunction,
})
  .partial()
  .required({ settings: true, start: true });

export const faultsShape = z.record(z.string(), faultShape).superRefine((faults, context) => {
  for (const name of Object.keys(faults)) {
    const complain = (message: string): void => context.addIssue({ code: 'custom', path: [name], message });
    if (!/^[a-z][a-z\d-]*$/.test(name)) complain('a name has only lower-case letters, digits and "-"');
    if (isTaken(name)) complain('a built-in fault has that name');
  }
});

const effectShape = z.object({ touched: z.number().min(0), unit: z.string().optional() });

/** Makes a plug-in's fault into one that the core can use as it does its own. */
export function adoptFault(kind: string, supplied: PluginFault): TargetFault {
  const blame = (method: string, cause: string): Error =>
    new InputError(`the plug-in's fault ${kind}, in ${method}: ${cause}`);
  const call = async <Result>(method: string, work: () => Promise<Result>): Promise<Result> => {
    const overdue = sleep(LONGEST_CALL_MS, undefined, { ref: false }).then(() => {
      throw new Error('it has not returned after a minute');
    });
    return Promise.race([work(), overdue]).catch((error: unknown) => {
      throw blame(method, messageOf(error));
    });
  };

  const fault: TargetFault = {
    ...supplied,
    kind,
    family: 'plug-in',
    start: (settings, cluster) =>
      call('start', async (): Promise<Started | undefined> => {
        const started = await supplied.start(settings, cluster);
        if (started === undefined) return undefined;
        if (!(started instanceof Object && 'stop' in started)) return effectOf(started);
        return { stop: () => call('stop', async () => effectOf(await started.stop())) };
      }),
  };
  if (!supplied.draw) return fault;
  return {
    ...fault,
    draw(draws, when) {
      const settings = supplied.draw?.(draws, when) ?? {};
      // A finding with such settings could not be replayed.
      const flaw = writingFlaw({ ...settings, kind }, fault);
      if (flaw !== undefined) {
        throw blame('draw', `a file could not hold ${JSON.stringify(settings)}: ${flaw}`);
      }
      return settings;
    },
  };
}

function effectOf(returned: unknown): FaultEffect {
  const { data } = effectShape.safeParse(returned);
  if (!data) throw new Error('it must return what it touched, such as { touched: 1, unit: "file" }');
  return data;
}
