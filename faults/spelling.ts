/** One item of a step's `inject`: a fault's name, alone or with its settings. */
import { z } from 'zod';
import { spelt } from '../model/parsing/json-schema.ts';
import { mapping, reject } from '../model/parsing/schemas.ts';
import type { NativeNames } from '../model/sequence/match.ts';
import type { Fault } from '../model/sequence/sequence.ts';
import type { FaultDescriptor } from './descriptor.ts';
import { writeSettings } from './settings.ts';

export function faultSchema(descriptors: readonly FaultDescriptor[], names: NativeNames): z.ZodType<Fault> {
  const faults = Object.fromEntries(
    descriptors.flatMap(({ kind, settings, aliases }) =>
      Object.entries({ [kind]: typeof settings === 'function' ? settings(names) : settings, ...aliases }).map(
        ([name, schema]) => [name, schema.transform((read): Fault => ({ kind, ...read }))],
      ),
    ),
  );
  const schema = z.preprocess(
    (fault) => (typeof fault === 'string' ? { [fault.toLowerCase()]: null } : fault),
    mapping(faults)
      .partial()
      .transform((named, context): Fault => {
        const [fault, ...others] = Object.values(named);
        return fault && others.length === 0 ? fault : reject(context, 'expected one fault in each list item');
      }),
  );
  return spelt(schema, (named) => {
    const bare = Object.keys(faults).filter((name) => schema.safeParse(name).success);
    return {
      anyOf: [
        { ...named, minProperties: 1, maxProperties: 1 },
        { type: 'string', enum: bare },
      ],
    };
  });
}

export function writeFault({ kind, ...settings }: Fault, descriptor: FaultDescriptor): unknown {
  const written = descriptor.write ? descriptor.write(settings) : writeSettings(settings);
  return written === undefined ? kind : { [kind]: written };
}

/** Why a plug-in's fault, once written to a file, could not be read back, if it could not. */
export function writingFlaw(fault: Fault, descriptor: FaultDescriptor): string | undefined {
  const { error } = faultSchema([descriptor], { nativeTypes: [] }).safeParse(writeFault(fault, descriptor));
  return error?.issues[0]?.message;
}
