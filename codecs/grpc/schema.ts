/** Reads the payloads of the methods in some `.proto` files, as their settings say. */
import protobuf from 'protobufjs';
import type { MessageClass } from '../../model/message.ts';
import { plainMessage, type Side } from '../codec.ts';
import { describe } from './describe.ts';
import type { Part, Payload } from './framing.ts';
import { Meanings } from './meanings.ts';
import { fieldsOf, groupIn, isTraced, messageTypeOf, ONLY_GROUP, type Scope, type Values } from './places.ts';
import { typeNamed } from './proto-files.ts';
import { raftpbPart } from './raftpb.ts';
import type { GrpcDescription } from './settings.ts';

export interface Method {
  readonly isUnary: boolean;
  /** How many of its requests get a response of their own. */
  readonly answers: number;
  /** Nothing, if no file defines that side's message. */
  read(side: Side, type: string, payload: Buffer): Payload | undefined;
}

export class Schema {
  /** By the path of a call. */
  readonly methods = new Map<string, Method>();
  readonly nativeTypes: string[];
  readonly fieldNames: string[];
  readonly #meanings: Meanings;

  constructor(description: GrpcDescription) {
    const meanings = (this.#meanings = new Meanings(description));
    const { methods, types } = meanings.definitions;
    for (const method of methods) {
      this.methods.set(`/${method.parent?.fullName.slice(1) ?? ''}/${method.name}`, this.#methodOf(method));
    }
    const replies = methods.filter((method) => meanings.impliedReplyOf(method));
    this.nativeTypes = [
      ...methods.flatMap(({ name }) => [name, `${name}Response`]),
      ...replies.flatMap((method) => typeNamed(method.responseType, method)?.name ?? []),
      ...meanings.typeNames,
    ];
    this.fieldNames = types.flatMap(({ fieldsArray }) =>
      fieldsArray.filter(isTraced).map(({ name }) => name),
    );
  }

  #methodOf(method: protobuf.Method): Method {
    const names = { dialer: method.requestType, listener: method.responseType };
    const types = { dialer: typeNamed(names.dialer, method), listener: typeNamed(names.listener, method) };
    const isRaftpb = {
      dialer: this.#meanings.isRaftpb(names.dialer, method),
      listener: this.#meanings.isRaftpb(names.listener, method),
    };
    const implied = { dialer: undefined, listener: this.#meanings.impliedReplyOf(method) };
    return {
      isUnary: !method.requestStream,
      answers: this.#meanings.isPaired(method) ? Infinity : Number(!method.responseStream),
      read: (side, name, payload) => {
        if (isRaftpb[side]) return wholeRaftpb(payload);
        return types[side] && this.#read(types[side], implied[side], name, payload);
      },
    };
  }

  #read(type: protobuf.Type, implied: MessageClass | undefined, name: string, payload: Buffer): Payload {
    const reader = Object.assign(protobuf.Reader.create(payload), { discardUnknown: false });
    const scope = [{ type, values: type.decode(reader) as Values }];
    const found = implied
      ? [describe(type.name, implied, this.#meanings.fields, scope)]
      : this.#partsIn(scope);
    return {
      parts: found.length > 0 ? found : [{ message: plainMessage(name, '', '', fieldsOf(scope)) }],
      encode: () => type.encode(scope[0]?.values ?? {}).finish(),
    };
  }

  /** The first message of a scope if it has a class, and otherwise those inside it that have. */
  #partsIn(scope: Scope): Part[] {
    const [decoded] = scope;
    if (!decoded) return [];
    const { type, values } = decoded;
    const known = this.#meanings.of(decoded);
    if (known) return [describe(known.name, known.class, this.#meanings.fields, scope)];
    return type.fieldsArray.flatMap((field) => {
      if (!Object.hasOwn(values, field.name)) return [];
      const items = field.repeated ? (values[field.name] as unknown[]) : [values[field.name]];
      if (this.#meanings.raftpbFields.has(field)) {
        const group = groupIn(this.#meanings.fields, scope);
        return (items as Buffer[]).map((bytes, place) =>
          raftpbPart(bytes, group, (other) =>
            field.repeated ? (items[place] = other) : (values[field.name] = other),
          ),
        );
      }
      const inner = messageTypeOf(field);
      return inner
        ? items.flatMap((item) => this.#partsIn([{ type: inner, values: item as Values }, ...scope]))
        : [];
    });
  }
}

function wholeRaftpb(payload: Buffer): Payload {
  let encoded = payload;
  return { parts: [raftpbPart(payload, ONLY_GROUP, (other) => (encoded = other))], encode: () => encoded };
}
