import { InputError } from '../model/errors.ts';
import { unknownName } from '../model/names.ts';
import { etcd } from './etcd/index.ts';
import type { Target } from './target.ts';

export const TARGETS: readonly Target[] = [etcd];

export const SYSTEMS = TARGETS.map(({ name }) => name);

export function targetNamed(name: string): Target {
  const target = TARGETS.find((candidate) => candidate.name === name);
  if (!target) throw new InputError(unknownName('system', name, SYSTEMS));
  return target;
}
