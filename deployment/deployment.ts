/** What the user's files describe. `compose/` makes it, and the runtimes know the files only through it. */
import assert from 'node:assert';
import type { GrpcDescription } from '../codecs/grpc/settings.ts';
import type { Timeouts } from '../model/cluster.ts';
import type { InputError } from '../model/errors.ts';
import type { Path } from '../model/parsing/yaml-file.ts';
import type { PluginSource } from '../targets/plugin.ts';
import type { Target } from '../targets/target.ts';
import type { IsolationPlan } from './isolation.ts';
import type { Instance, Located, Member, Network, Service } from './service.ts';
import type { Settings } from './settings.ts';

export interface Volume {
  readonly name: string;
  /** Under which the user's own containers would find it. */
  readonly engineName: string;
}

export interface Deployment extends Located {
  /** Where relative paths start. */
  readonly folder: string;
  readonly services: readonly Service[];
  /** The services' containers, in the order of the file. */
  readonly instances: readonly Instance[];
  readonly networks: readonly Network[];
  readonly volumes: readonly Volume[];
  readonly settings: Settings;
  readonly plugin?: PluginSource;
  readonly grpc?: GrpcDescription;
  /** Makes an error that names the file and line of one of the `settings`. */
  readonly settingError: (path: Path, cause: string) => InputError;
  /** The text of the file that Docker Compose runs. It keeps the user's keys that are not described here. */
  readonly toComposeFile: (plan: IsolationPlan) => string;
}

/** A deployment's instances, split into the members and the rest. */
export interface ServiceSet {
  readonly deployment: Deployment;
  readonly members: readonly Member[];
  /** These run as written. */
  readonly others: readonly Instance[];
}

export interface Cluster extends ServiceSet {
  readonly target: Target;
  /** The slowest of the members' timers. */
  readonly timeouts: Timeouts;
  /** Set if `--fast` has edited the members. */
  readonly isFast?: boolean;
  /** Goes before every key of our clients, where the members start with data that may hold such keys. */
  readonly keyspace?: string;
}

/** All instances as they really run, which for a member may differ from the file. */
export function instancesOf({ deployment, members }: ServiceSet): Instance[] {
  return deployment.instances.map((written) => members.find(({ name }) => name === written.name) ?? written);
}

export function memberNamed({ members }: ServiceSet, name: string): Member {
  return members.find((member) => member.name === name) ?? assert.fail(`${name} is no member`);
}

export function slowestOf(members: readonly Member[]): Timeouts {
  return {
    heartbeatMs: Math.max(...members.map(({ timeouts }) => timeouts.heartbeatMs)),
    electionMs: Math.max(...members.map(({ timeouts }) => timeouts.electionMs)),
  };
}
