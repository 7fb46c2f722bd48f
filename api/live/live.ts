/** The commands that control an `up` from another process. */
import { readUserFile } from '../../compose/read-file.ts';
import { InputError } from '../../model/errors.ts';
import type { InjectionStatus } from '../../model/sequence/injection.ts';
import type { LiveStatus } from '../../report/text/live.ts';
import { RemoteControl } from '../control/client.ts';
import type { CommonOptions } from '../options.ts';

export interface LiveOptions extends CommonOptions {
  /** The run folder of the `up` that is meant. It is needed only while several run. */
  readonly out?: string;
}

export interface InjectOptions extends LiveOptions {
  /** One step in words, such as "drop the next three appends to n2". */
  readonly rule?: string;
  /** A sequence file, in place of a rule. */
  readonly faults?: string;
  /** Starts over after the last step, until it is healed. */
  readonly repeat?: boolean;
}

export interface HealOptions extends LiveOptions {
  /** The number of one injection; all of them unless given. */
  readonly id?: number;
}

/** The members' roles, terms and commit indexes, and the injections with their hit counts. */
export async function status({ out, signal, onEvent }: LiveOptions = {}): Promise<LiveStatus> {
  const result = await new RemoteControl(out, signal).status();
  onEvent?.({ kind: 'status', ...result });
  return result;
}

/** Starts a rule or a sequence beside those that already run. What is due at once has taken hold when this resolves. */
export async function inject(options: InjectOptions): Promise<InjectionStatus> {
  const { out, signal, onEvent, rule, faults, repeat } = options;
  if ((rule === undefined) === (faults === undefined)) {
    throw new InputError('expected either a rule, such as "isolate the leader", or a sequence file');
  }
  const what = faults === undefined ? { rule: rule ?? '' } : { file: readUserFile(faults), title: faults };
  const result = await new RemoteControl(out, signal).inject({ ...what, repeat });
  onEvent?.({ kind: 'injection', ...result });
  return result;
}

/** Stops injections and undoes their faults. */
export async function heal({ out, signal, onEvent, id }: HealOptions = {}): Promise<InjectionStatus[]> {
  const healed = await new RemoteControl(out, signal).heal(id);
  onEvent?.({ kind: 'heal', healed });
  return healed;
}
