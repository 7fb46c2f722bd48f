/** Schemas that read Compose's short forms and give the long ones. */
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { split } from 'shlex';
import { z } from 'zod';
import { messageOf } from '../../model/errors.ts';
import { flag, portNumber, reject, text } from '../../model/parsing/schemas.ts';
import { isMapping } from './merge.ts';

export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((input) => (typeof input === 'string' ? [input] : input), z.array(item));
}

export const words = z.preprocess((input, context) => {
  try {
    return typeof input === 'string' ? split(input) : input;
  } catch (error) {
    return reject(context, messageOf(error));
  }
}, z.array(text).readonly().nullable());

export const assignments = z.preprocess(
  (input) => {
    if (!Array.isArray(input)) return input ?? {};
    return Object.fromEntries(
      input.map((item) => {
        const [name, ...value] = String(item).split('=');
        return [name, value.length > 0 ? value.join('=') : null];
      }),
    ) as unknown;
  },
  z.record(z.string(), text.nullable()),
);

export const extraHosts = z.preprocess(
  (input) =>
    isMapping(input) ? Object.entries(input).map(([name, address]) => `${name}=${String(address)}`) : input,
  z.array(text.transform((entry) => entry.replace(/^([^=:]*):/, '$1='))),
);

export function hostPath(folder: string, path: string): string {
  return resolve(folder, path.replace(/^~(?=\/|$)/, homedir()));
}

const longMount = z.object({
  type: text,
  /** A volume's key, or a path. Absent for an anonymous volume. */
  source: text.optional(),
  target: text,
  read_only: flag.optional(),
  volume: z.object({ subpath: text.optional() }).optional(),
});

export type ComposeMount = z.infer<typeof longMount> & { readonly bind?: { readonly selinux?: string } };

export function mount(folder: string): z.ZodType<ComposeMount> {
  const fromShort = (input: unknown): unknown => {
    if (typeof input !== 'string') return input;
    const [source = '', target, options = ''] = input.split(':');
    if (target === undefined) return { type: 'volume', target: source };
    const type = /^[./~]/.test(source) ? 'bind' : 'volume';
    return { type, source, target, ...(options.split(',').includes('ro') && { read_only: true }) };
  };
  return z
    .preprocess(fromShort, longMount)
    .transform((long) =>
      long.type === 'bind' ? { ...long, source: hostPath(folder, long.source ?? '') } : long,
    );
}

const SHORT_PORT =
  /^(?:(?:\[?(?<host>.+?)\]?:)?(?<published>\d*)(?:-\d+)?:)?(?<first>\d+)(?:-(?<last>\d+))?(?:\/(?<protocol>\w+))?$/;

/** One item of `ports`, which may be a range. */
export const ports = z.preprocess(
  (input, context) => {
    if (typeof input !== 'string' && typeof input !== 'bigint') return [input];
    const parts = SHORT_PORT.exec(String(input))?.groups ?? {};
    const { host, published, first, last = first, protocol = 'tcp' } = parts;
    const length = Number(last) - Number(first) + 1;
    if (!(length >= 1 && length <= 65_535)) {
      return reject(context, `expected [HOST:][PUBLISHED:]PORT, not "${input}"`);
    }
    return Array.from({ length }, (_, offset) => ({
      target: Number(first) + offset,
      ...(published && { published: Number(published) + offset }),
      ...(host !== undefined && { host_ip: host }),
      protocol,
    }));
  },
  z.array(
    z.object({
      target: portNumber,
      published: text.optional(),
      host_ip: text.optional(),
      protocol: text.optional(),
    }),
  ),
);
