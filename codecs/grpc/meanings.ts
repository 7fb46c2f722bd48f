/** The `grpc` settings, tied to the definitions that they name. What names nothing is refused here. */
import protobuf from 'protobufjs';
import { getOrInsert } from '../../model/maps.ts';
import type { MessageClass } from '../../model/message.ts';
import { unknownName } from '../../model/parsing/names.ts';
import { KINDS, pathIn, textAt, type Decoded, type FieldNames } from './places.ts';
import { isCalled, parseProtos, removeUndefined, typeNamed, type Definitions } from './proto-files.ts';
import { GrpcSettingError, RAFTPB, type GrpcDescription, type Meaning } from './settings.ts';

interface Known {
  readonly name: string;
  readonly class: MessageClass;
}

/** What a key of `messages` can name: a message, or a value by which one tells what it is. */
interface Subject {
  readonly fullName: string;
  readonly owner: protobuf.Type | protobuf.Enum | protobuf.Field;
  readonly value?: string;
}

function subjectsIn({ types, enums }: Definitions): Subject[] {
  const flags = types.flatMap(({ fieldsArray }) => fieldsArray).filter(KINDS.accepted.fits);
  return [
    ...types.map((owner) => ({ fullName: owner.fullName, owner })),
    ...flags.map((owner) => ({ fullName: owner.fullName, owner, value: 'true' })),
    ...enums.flatMap((owner) =>
      Object.entries(owner.values).map(([name, number]) => ({
        fullName: `${owner.fullName}.${name}`,
        owner,
        value: String(number),
      })),
    ),
  ];
}

function lastPartOf(name: string): string {
  return name.slice(name.lastIndexOf('.') + 1);
}

/** Without a term, these would tell nothing of who leads. */
const NEED_TERMS: readonly MessageClass[] = ['append', 'empty-append', 'heartbeat', 'vote'];

export class Meanings {
  readonly definitions: Definitions;
  readonly fields: FieldNames;
  readonly raftpbFields = new Set<protobuf.Field>();
  readonly typeNames: string[] = [];
  readonly #byType = new Map<unknown, Known>();
  readonly #byValue = new Map<unknown, Map<string, Known>>();
  readonly #raftpbTypes: string[] = [];
  readonly #paired: readonly string[];
  readonly #hint: string;

  constructor({ files, messages = {}, fields = {}, paired = [] }: GrpcDescription) {
    this.definitions = parseProtos(files);
    this.fields = { term: ['term'], ...fields };
    this.#paired = paired;
    const entries = Object.entries(messages);
    for (const [name, meaning] of entries) if (meaning === RAFTPB) this.#addRaftpb(name);
    const missing = new Set(removeUndefined(this.definitions).map(({ type }) => type));
    this.#hint = missing.size > 0 ? `. No file under "proto" defines ${[...missing].join(', ')}` : '';
    if (this.definitions.methods.length === 0) {
      throw new GrpcSettingError(['proto'], 'no service is defined here: name the file that has it too');
    }
    for (const [meaning, names] of Object.entries(fields)) this.#checkField(meaning as Meaning, names);
    for (const [name, meaning] of entries) if (meaning !== RAFTPB) this.#add(name, meaning);
    const methods = this.definitions.methods.map(({ name }) => name);
    const unknown = paired.find((name) => !methods.includes(name));
    if (unknown !== undefined) {
      throw new GrpcSettingError(['paired'], unknownName('method', unknown, methods));
    }
  }

  /** By the value of an enum or a bool in it, or else by its type. */
  of({ type, values }: Decoded): Known | undefined {
    const byValue = (field: protobuf.Field): Known | undefined =>
      this.#byValue.get(field.resolvedType ?? field)?.get(textAt({ field, values }));
    return type.fieldsArray.map(byValue).find(Boolean) ?? this.#byType.get(type);
  }

  isRaftpb(typeName: string, user: protobuf.ReflectionObject): boolean {
    const fullName = typeNamed(typeName, user)?.fullName ?? typeName;
    return this.#raftpbTypes.some((name) => isCalled(fullName, name));
  }

  isPaired({ name }: protobuf.Method): boolean {
    return this.#paired.includes(name);
  }

  /** A response that has no class is its request's reply, unless it says nothing of Raft's. */
  impliedReplyOf(method: protobuf.Method): MessageClass | undefined {
    const [request, response] = [method.requestType, method.responseType].map((name) =>
      typeNamed(name, method),
    );
    const asked = request && this.#byType.get(request)?.class;
    if (!asked || asked === 'other' || asked.endsWith('-reply')) return undefined;
    if (!response || this.#byType.has(response)) return undefined;
    const isTelling = (['term', 'accepted', 'rejected'] as const).some((meaning) =>
      this.#has(response, meaning),
    );
    return isTelling ? (`${asked}-reply` as MessageClass) : undefined;
  }

  #has(type: protobuf.Type, meaning: Meaning): boolean {
    return this.fields[meaning]?.some((name) => pathIn(type, name, meaning)) ?? false;
  }

  /** The field is declared again as bytes, so that no file need define `raftpb`. */
  #addRaftpb(name: string): void {
    const { types, methods } = this.definitions;
    this.#raftpbTypes.push(name);
    const all = types.flatMap(({ fieldsArray }) => fieldsArray);
    const named = all.filter((field) => isCalled(field.fullName, name) || this.isRaftpb(field.type, field));
    const isPayload = methods.some((each) =>
      [each.requestType, each.responseType].some((type) => this.isRaftpb(type, each)),
    );
    if (named.length === 0 && !isPayload) {
      const known = all.map((field) => `${field.parent?.name ?? ''}.${field.name}`);
      throw new GrpcSettingError(['messages', name], unknownName('field or message', name, known));
    }
    for (const field of named) this.raftpbFields.add(Object.assign(field, { type: 'bytes' }));
  }

  #add(typed: string, messageClass: MessageClass): void {
    const fail = (cause: string): Error => new GrpcSettingError(['messages', typed], cause);
    const all = subjectsIn(this.definitions);
    const matching = all.filter(({ fullName }) => isCalled(fullName, typed));
    const [subject] = matching;
    const fullNames = (subjects: readonly Subject[]): string[] =>
      subjects.map(({ fullName }) => fullName.slice(1));
    if (!subject) throw fail(unknownName('message', typed, fullNames(all).map(lastPartOf)) + this.#hint);
    if (matching.length > 1) throw fail(`this could be ${fullNames(matching).join(' or ')}`);

    const { owner, value } = subject;
    const known = { name: lastPartOf(typed), class: messageClass };
    this.typeNames.push(known.name);
    if (value === undefined) this.#byType.set(owner, known);
    else getOrInsert(this.#byValue, owner, () => new Map<string, Known>()).set(value, known);
    const holders = this.#holdersOf(owner instanceof protobuf.Field ? owner.parent : owner);
    if (NEED_TERMS.includes(messageClass) && !holders.some((holder) => this.#has(holder, 'term'))) {
      throw fail(`it has no number called ${this.fields.term?.join(' or ')}: name its term under "fields"`);
    }
  }

  /** The definition, if it is a message, and all that enclose it. */
  #holdersOf(definition: unknown): protobuf.Type[] {
    const found = new Set([definition]);
    for (const inner of found) {
      const holds = ({ fieldsArray }: protobuf.Type): boolean =>
        fieldsArray.some(({ resolvedType }) => resolvedType === inner);
      for (const holder of this.definitions.types.filter(holds)) found.add(holder);
    }
    return [...found].filter((each) => each instanceof protobuf.Type);
  }

  #checkField(meaning: Meaning, names: readonly string[] = []): void {
    const { types } = this.definitions;
    const unknown = names.find((name) => !types.some((type) => pathIn(type, name, meaning)));
    if (unknown === undefined) return;
    const { what, fits } = KINDS[meaning];
    const all = types.flatMap(({ fieldsArray }) => fieldsArray);
    const cause = all.some(({ name }) => name === unknown.replace(/=.*/, ''))
      ? `the field ${unknown} is not ${what}`
      : unknownName('field', unknown, [...new Set(all.filter(fits).map(({ name }) => name))]) + this.#hint;
    throw new GrpcSettingError(['fields', meaning], cause);
  }
}
