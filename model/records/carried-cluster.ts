/** What a finding or a campaign holds of its cluster, so that it runs where the project is not. */
import { z } from 'zod';
import { flag, mapping, oneOf, scalar, text } from '../parsing/schemas.ts';

/** Next to a finding, for the files that it names but does not hold. */
export const ATTACHMENTS_FOLDER = 'cluster-files';

const REASONS_TO_WITHHOLD = ['secret', 'too-large', 'unreadable'] as const;

function matching(pattern: RegExp, expected: string): z.ZodType<string> {
  return scalar(expected, (typed) => (pattern.test(typed) ? typed : undefined));
}

const fileSchema = mapping({
  text: text.optional(),
  /** Of a file that is attached to the finding. */
  sha256: matching(/^[0-9a-f]{64}$/, '64 hexadecimal digits').optional(),
  folder: flag.optional(),
  /** Why whoever replays must supply it. */
  withheld: oneOf('reason', REASONS_TO_WITHHOLD).optional(),
  /** In octal, unless it is 644. */
  mode: matching(/^[0-7]{3}$/, 'three octal digits').optional(),
});

const programSchema = mapping({
  /** A path on `local`, and an image on `docker`. */
  name: text,
  /** The program's digest or the image's id. An image that the run builds has none. */
  id: text.optional(),
  services: z.array(text).readonly(),
});

export const carriedClusterSchema = mapping({
  /** Where the project lay. The other paths are relative to it. */
  folder: text,
  compose: z.array(text).min(1).readonly(),
  programs: z.array(programSchema).readonly().default([]),
  /** Those of the shell that the project read. */
  variables: z.record(z.string().regex(/^\w[\w.-]*$/), text).default({}),
  files: z.record(z.string(), fileSchema),
});

export type CarriedFile = Readonly<z.infer<typeof fileSchema>>;

export type Program = Readonly<z.infer<typeof programSchema>>;

export type CarriedCluster = Readonly<z.infer<typeof carriedClusterSchema>>;
