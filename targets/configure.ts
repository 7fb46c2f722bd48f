/** Applies the settings of `x-conan` that shape a target. The command and the agent each make theirs with it. */
import { named } from '../model/parsing/names.ts';
import type { Catalogue } from './catalogue.ts';
import { httpParts } from './http/index.ts';
import { operatorParts } from './http/operator.ts';
import type { HttpSettings } from './http/settings.ts';
import type { Target } from './target.ts';

/** Plain data, since it travels to the agent. */
export interface TargetSettings {
  readonly codec?: string;
  readonly http?: HttpSettings;
}

export function configureTarget(system: Target, settings: TargetSettings, catalogue: Catalogue): Target {
  const { codecs, supplied } = catalogue;
  const usualCodec = (system === supplied.target ? undefined : supplied.codec) ?? system.codec;
  const codec = settings.codec === undefined ? usualCodec : named('codec', settings.codec, codecs);
  if (!settings.http) return { ...system, codec };
  const client = httpParts(settings.http);
  const workloads = { ...client.workloads, ...supplied.workloads };
  return { ...system, codec, ...client, ...operatorParts(settings.http, system), workloads };
}
