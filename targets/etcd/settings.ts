import { isMap, parse, parseDocument } from 'yaml';
import { attempt } from '../../model/errors.ts';
import { argumentsOf, flagValue } from '../common/flags.ts';
import type { Launch, LaunchEditor } from '../target.ts';

/** The value of one of etcd's flags, wherever it was given. */
export type Setting = (name: string) => string | undefined;

type Section = Readonly<Record<string, unknown>> | null | undefined;

function variableOf(flag: string): string {
  return `ETCD_${flag.toUpperCase().replaceAll('-', '_')}`;
}

function givenOutsideFile({ words, environment }: Launch): Setting {
  const flags = argumentsOf('etcd', words) ?? words;
  return (name) => flagValue(flags, name) ?? environment[variableOf(name)];
}

export function configFileOf(launch: Launch): string | undefined {
  return givenOutsideFile(launch)('config-file');
}

export function settingsOf(launch: Launch): Setting {
  const path = configFileOf(launch);
  if (path === undefined) return givenOutsideFile(launch);

  // With a configuration file, etcd ignores all other flags and variables.
  const [text = ''] = launch.filesAt(path).values();
  // etcd says what is wrong with its own file better than we could.
  const file = attempt(() => parse(text, { logLevel: 'error' }) as Section);
  return (name) => {
    const [, peer, key] = /^(peer-)?((?:client-)?(?:cert|key)-file)$/.exec(name) ?? [];
    const security = file?.[peer ? 'peer-transport-security' : 'client-transport-security'] as Section;
    const value = key === undefined ? file?.[name] : security?.[key];
    return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
  };
}

/** Gives settings new values in the place where etcd will read them, or says why it cannot. */
export function changeSettings(
  launch: Launch,
  values: Readonly<Record<string, number | string>>,
  editor: LaunchEditor,
): string | undefined {
  const path = configFileOf(launch);
  if (path === undefined) {
    // etcd refuses a flag that it does not know, and a setting that is given both ways. An unknown variable it ignores.
    for (const [name, value] of Object.entries(values)) {
      if (!editor.replaceFlag(name, String(value))) editor.setVariable(variableOf(name), String(value));
    }
    return undefined;
  }
  const [text = ''] = launch.filesAt(path).values();
  const file = parseDocument(text);
  if (file.errors.length > 0 || !isMap(file.contents)) {
    return `its settings are in ${path}, which is no YAML file that the Compose file supplies`;
  }
  for (const [name, value] of Object.entries(values)) file.set(name, value);
  editor.replaceFile(path, file.toString({ lineWidth: 0 }));
  return undefined;
}
