import { parse } from 'yaml';
import { flagValue } from '../flags.ts';
import type { Launch } from '../target.ts';

/** The value of one of etcd's flags, wherever it was given. */
export type Setting = (name: string) => string | undefined;

type Section = Readonly<Record<string, unknown>> | null | undefined;

export function settingsOf(flags: readonly string[], launch: Launch): Setting {
  const given: Setting = (name) =>
    flagValue(flags, name) ?? launch.environment[`ETCD_${name.toUpperCase().replaceAll('-', '_')}`];
  const path = given('config-file');
  if (path === undefined) return given;

  // With a configuration file, etcd ignores all other flags and variables.
  const [text = ''] = launch.filesAt(path).values();
  const file = parseLeniently(text);
  return (name) => {
    const [, peer, key] = /^(peer-)?((?:client-)?(?:cert|key)-file)$/.exec(name) ?? [];
    const security = file?.[peer ? 'peer-transport-security' : 'client-transport-security'] as Section;
    const value = key === undefined ? file?.[name] : security?.[key];
    return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
  };
}

/** etcd says what is wrong with its own file better than we could. */
function parseLeniently(text: string): Section {
  try {
    return parse(text, { logLevel: 'error' }) as Section;
  } catch {
    return undefined;
  }
}
