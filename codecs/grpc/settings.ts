/** The `grpc` block of `x-conan`: what the messages of a user's `.proto` files mean to Raft. */
import { z } from 'zod';
import { MESSAGE_CLASSES } from '../../model/message.ts';
import { ANY_SCALAR, orShort } from '../../model/parsing/json-schema.ts';
import { mapping, oneOf, text } from '../../model/parsing/schemas.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';

/** In place of a class: the field or message is etcd-io/raft's `raftpb.Message`. */
export const RAFTPB = 'raftpb';

const oneOrMore = orShort(
  z.preprocess((input) => (Array.isArray(input) ? (input as unknown[]) : [input]), z.array(text).min(1)),
  ANY_SCALAR,
);

/** For each meaning, the fields that may have it. A message uses the first that it has. */
const fieldsSchema = mapping({
  term: oneOrMore,
  index: oneOrMore,
  'log-term': oneOrMore,
  commit: oneOrMore,
  entries: oneOrMore,
  data: oneOrMore,
  accepted: oneOrMore,
  rejected: oneOrMore,
  group: oneOrMore,
}).partial();

export const grpcSchema = mapping({
  proto: oneOrMore,
  messages: z.record(z.string(), oneOf('class', [...MESSAGE_CLASSES, RAFTPB])).optional(),
  fields: fieldsSchema.optional(),
  paired: oneOrMore.optional(),
});

export type GrpcSettings = z.infer<typeof grpcSchema>;

export type Meaning = keyof z.infer<typeof fieldsSchema>;

export interface ProtoFile {
  readonly path: string;
  readonly text: string;
}

/** The settings with their files read, since the codec runs where those are not. */
export interface GrpcDescription extends Omit<GrpcSettings, 'proto'> {
  readonly files: readonly ProtoFile[];
}

/** `path` leads from the `grpc` block to the setting that is wrong. */
export class GrpcSettingError extends Error {
  constructor(
    readonly path: Path,
    cause: string,
  ) {
    super(cause);
  }
}
