import protobuf from 'protobufjs';
import { attempt, messageOf } from '../../model/errors.ts';
import { GrpcSettingError, type ProtoFile } from './settings.ts';

export interface Definitions {
  readonly types: readonly protobuf.Type[];
  readonly enums: readonly protobuf.Enum[];
  readonly methods: readonly protobuf.Method[];
}

/** Imports are not followed: most bring only options, and lie wherever the user's build finds them. */
export function parseProtos(files: readonly ProtoFile[]): Definitions {
  const root = new protobuf.Root();
  for (const { path, text } of files) {
    try {
      protobuf.parse(text, root, { keepCase: true });
    } catch (error) {
      throw new GrpcSettingError(['proto'], `${path}: ${messageOf(error)}`);
    }
  }
  const all = within(root);
  return {
    types: all.filter((each) => each instanceof protobuf.Type),
    enums: all.filter((each) => each instanceof protobuf.Enum),
    methods: all.flatMap((each) => (each instanceof protobuf.Service ? each.methodsArray : [])),
  };
}

function within(parent: protobuf.ReflectionObject): protobuf.ReflectionObject[] {
  const children = parent instanceof protobuf.Namespace ? parent.nestedArray : [];
  return children.flatMap((child) => [child, ...within(child)]);
}

/** Leaves out the fields whose types no file defines, and returns them. Their bytes pass unread. */
export function removeUndefined({ types }: Definitions): protobuf.Field[] {
  const fields = types.flatMap(({ fieldsArray }) => fieldsArray);
  const undefinedOnes = fields.filter((field) => !attempt(() => field.resolve()));
  for (const field of undefinedOnes) field.parent?.remove(field);
  return undefinedOnes;
}

/** The message that a name in a definition refers to, if a file defines it. */
export function typeNamed(name: string, { parent }: protobuf.ReflectionObject): protobuf.Type | undefined {
  return attempt(() => parent?.lookupType(name));
}

/** Whether `typed` is the full name, or its last parts. */
export function isCalled(fullName: string, typed: string): boolean {
  return `.${fullName}`.endsWith(`.${typed.replace(/^\./, '')}`);
}
