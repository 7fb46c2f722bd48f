/** The `grpc` settings, tied to the definitions that they name. What names nothing is refused here. */
import protobuf from 'protobufjs';
import type { MessageClass } from '../../model/message.ts';
import { unknownName } from '../../model/parsing/names.ts';
import { KINDS, pathIn, textAt, type Decoded, type FieldNames } from './places.ts';
import { isCalled, parseProtos, removeUndefined, typeNamed, type Definitions } from './proto-files.ts';
import { GrpcSettingError, RAFTPB, type GrpcDescription, type Meaning } from './settings.ts';

interface Known {
  readonly name: string;
  readonly class: MessageClass;
}

/** Without a term, these would tell nothing of who leads. */
const NEED_TERMS: readonly MessageClass[] = ['append', 'empty-append', 'heartbeat', 'vote'];

export class Meanings {
  readonly definitions: Definitions;
  readonly fields: FieldNames;
  readonly raftpbFields = new Set<protobuf.Field>();
  readonly typeNames: string[] = [];
  readonly #byType = new Map<protobuf.Type, Known>();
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

  /** By its type, or by the value of an enum in it. */
  of({ type, values }: Decoded): Known | undefined {
    const byValue = (field: protobuf.Field): Known | undefined =>
      this.#byValue.get(field.resolvedType)?.get(textAt({ field, values }));
    return this.#byType.get(type) ?? type.fieldsArray.map(byValue).find(Boolean);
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
    const { types, enums } = this.definitions;
    const values = enums.flatMap((owner) =>
      Object.entries(owner.values).map(([name, number]) => ({ owner, name, number })),
    );
    const type = types.filter(({ fullName }) => isCalled(fullName, typed));
    const value = values.filter(({ owner, name }) => isCalled(`${owner.fullName}.${name}`, typed));
    const fail = (cause: string): Error => new GrpcSettingError(['messages', typed], cause);
    const fullNames = [
      ...type.map(({ fullName }) => fullName),
      ...value.map(({ owner }) => `${owner.fullName}.${typed}`),
    ];
    if (fullNames.length === 0) {
      throw fail(
        unknownName(
          'message',
          typed,
          [...types, ...values].map(({ name }) => name),
        ) + this.#hint,
      );
    }
    if (fullNames.length > 1) {
      throw fail(`this could be ${fullNames.map((name) => name.slice(1)).join(' or ')}`);
    }

    const known = { name: typed.replace(/.*\./, ''), class: messageClass };
    this.typeNames.push(known.name);
    for (const each of type) this.#byType.set(each, known);
    for (const { owner, number } of value) {
      this.#byValue.set(owner, new Map(this.#byValue.get(owner)).set(String(number), known));
    }
    const holders = this.#holdersOf([...type, ...value.map(({ owner }) => owner)]);
    if (NEED_TERMS.includes(messageClass) && !holders.some((holder) => this.#has(holder, 'term'))) {
      throw fail(`it has no number called ${this.fields.term?.join(' or ')}: name its term under "fields"`);
    }
  }

  /** Those of the definitions that are messages, and all that enclose any. */
  #holdersOf(definitions: readonly (protobuf.Type | protobuf.Enum)[]): protobuf.Type[] {
    const found = new Set<unknown>(definitions);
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
    const cause = all.some(({ name }) => name === unknown)
      ? `the field ${unknown} is not ${what}`
      : unknownName('field', unknown, [...new Set(all.filter(fits).map(({ name }) => name))]) + this.#hint;
    throw new GrpcSettingError(['fields', meaning], cause);
  }
}
