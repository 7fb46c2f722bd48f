/** The parts from which descriptors build their settings. */
import { z } from 'zod';
import { formatDuration } from '../model/parsing/duration.ts';
import { ANY_SCALAR, NO_VALUE, orShort } from '../model/parsing/json-schema.ts';
import { integer, mapping, text } from '../model/parsing/schemas.ts';

export const repeats = integer(1, 1_000_000);

export const NODE_SETTINGS = { node: text, as: text.optional() };

/** A file says `for`, and the code `forMs`. */
type Timed<Settings> = { [Key in keyof Settings as Key extends 'for' ? 'forMs' : Key]: Settings[Key] };

type SettingsOf<Shape extends z.ZodRawShape> = Timed<z.output<z.ZodObject<Shape>>>;

/** A mapping of these keys. */
export function settingsOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<SettingsOf<Shape>> {
  return mapping(shape).transform((settings) => {
    const { for: forMs, ...rest } = settings as { for?: number };
    return (forMs === undefined ? rest : { ...rest, forMs }) as SettingsOf<Shape>;
  });
}

/** A mapping of `node`, `as` and these keys. */
export function onNode<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<SettingsOf<typeof NODE_SETTINGS & Shape>> {
  return settingsOf({ ...NODE_SETTINGS, ...shape });
}

/** For a fault whose name may stand alone. With `shortFor`, a single value in place of its settings is that one. */
export function optionalSettings<Settings>(
  settings: z.ZodType<Settings>,
  shortFor?: string,
): z.ZodType<Settings> {
  const schema = z.preprocess(
    (typed) => (shortFor === undefined || typeof typed === 'object' ? (typed ?? {}) : { [shortFor]: typed }),
    settings,
  );
  return orShort(schema, NO_VALUE, ...(shortFor === undefined ? [] : [ANY_SCALAR]));
}

/** The reverse of `settingsOf`. Gives nothing if no setting has a value, so that the fault's name stands alone. */
export function writeSettings({ forMs, ...rest }: Readonly<Record<string, unknown>>): object | undefined {
  const written = typeof forMs === 'number' ? { ...rest, for: formatDuration(forMs) } : rest;
  return Object.values(written).some((value) => value !== undefined) ? written : undefined;
}
