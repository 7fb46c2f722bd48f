/** Compose's rules for laying one file over another. */
import { mapValues } from '../../model/parsing/yaml-data.ts';
import type { Path } from '../../model/parsing/yaml-file.ts';

/** `!override` replaces a value whole, and `!reset` removes it. */
export const MERGE_TAGS = ['!override', '!reset'];

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Mappings merge, command lines are replaced, and other lists grow. */
export function merge(base: unknown, override: unknown, key = ''): unknown {
  if (isMapping(base) && isMapping(override)) {
    return { ...base, ...mapValues(override, (value, name) => merge(base[name], value, name)) };
  }
  if (!Array.isArray(base) || !Array.isArray(override) || ['command', 'entrypoint', 'test'].includes(key)) {
    return override;
  }
  const identity = (item: unknown): string =>
    JSON.stringify(key === 'volumes' && isMapping(item) ? item.target : item, (_, part: unknown) =>
      typeof part === 'bigint' ? String(part) : part,
    );
  const items = [...(base as unknown[]), ...(override as unknown[])];
  return [...new Map(items.map((item) => [identity(item), item])).values()];
}

export function withoutPath(value: unknown, [key, ...rest]: Path): unknown {
  if (!isMapping(value) || typeof key !== 'string' || !(key in value)) return value;
  const { [key]: inner, ...others } = value;
  return rest.length === 0 ? others : { ...value, [key]: withoutPath(inner, rest) };
}
