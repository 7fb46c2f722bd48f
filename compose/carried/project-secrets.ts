import { at, textsIn, valuesOf } from '../../model/parsing/yaml-data.ts';
import { assignmentsIn, parseEnvFile } from '../file/env-file.ts';
import type { Inputs } from '../file/inputs.ts';
import type { Project } from '../project.ts';
import {
  isSecretName,
  secretDefaultsIn,
  secretsInData,
  secretsInText,
  secretsOfSecretFile,
  secretsOfSetting,
  type Secret,
} from '../secrets/search.ts';
import type { Item } from './items.ts';

/** The variables come first, so that a secret is asked for under the name by which it was given. */
export function secretsOfProject({ model }: Project, inputs: Inputs, items: readonly Item[]): Secret[] {
  const given = [...inputs.names].flatMap((name): Secret[] => {
    const value = inputs.variables(name);
    return value === undefined ? [] : [[name, value]];
  });
  const declared = valuesOf(model.secrets).flatMap((secret) => textsIn(at(secret, 'environment')));
  const used = [model.services, at(model, 'x-conan', 'http')].flatMap((part) => secretsInData(part));
  const ofVariables = (variables: Secret[]): Secret[] =>
    variables.flatMap((each) => secretsOfSetting(...each));
  return [
    ...given.filter(([name]) => declared.includes(name)),
    ...ofVariables(given.filter(([name]) => isSecretName(name))),
    ...given.filter(([, value]) => used.some(([, secret]) => secret === value)),
    ...ofVariables(given),
    ...used,
    ...[...inputs.composeFiles.values()].flatMap((data) => secretsInData(data, literally)),
    ...items.flatMap((item) => secretsOfItem(item, inputs)),
  ];
}

/** A Compose string without its variables. Each becomes `${}`, which is never taken for a secret. */
function literally(text: string): string {
  return text.replace(/\$\$|\$\{[^}]*\}|\$\w+/g, (found) => (found === '$$' ? '$' : '${}'));
}

function secretsOfItem({ path, text, withheld, bundle }: Item, inputs: Inputs): Secret[] {
  if (text === undefined) return [];
  if (withheld) return secretsOfSecretFile(text);
  // A package's code has the words of many settings, and none of the user's secrets.
  if (bundle) return secretsInText(bundle.ownText);
  if (inputs.composeFiles.has(path)) {
    const comments = text.match(/(?<=^|\s)#.*/g) ?? [];
    return [...secretDefaultsIn(text), ...comments.flatMap(secretsInText)];
  }
  const isEnvFile = inputs.envFiles.has(path) || inputs.variableFiles.has(path);
  const assigned = (isEnvFile ? assignmentsIn(text) : [])
    .filter((assignment) => assignment.needs.length === 0)
    .flatMap((assignment) => Object.entries(parseEnvFile(path, assignment.text, () => undefined)));
  return [...assigned.flatMap((each) => secretsOfSetting(...each)), ...secretsInText(text)];
}
