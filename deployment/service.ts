/** A service, in one form however its file spells it. */
import type { InputError } from '../model/errors.ts';
import type { Launch, MemberSettings } from '../targets/target.ts';

export interface Located<Field = never> {
  /** Makes an error that names the file and line where this, or one of its fields, is written. */
  readonly error: (cause: string, field?: Field) => InputError;
}

/** What the reader of a file has to say about one setting. */
export interface Remark extends Located {
  readonly text: string;
}

export interface Mount extends Located {
  /** `bind`, `volume`, `tmpfs`, `config`, or another that Docker knows. */
  readonly type: string;
  /** A volume's name, or an absolute path. Absent for an anonymous volume. */
  readonly source?: string;
  readonly target: string;
  readonly isReadOnly?: boolean;
  /** Whether the engine changes the SELinux label of its source. */
  readonly isRelabelled?: boolean;
  /** The file's own entry, with the options that are not modelled. Only the file's reader looks into it. */
  readonly written?: string | object;
}

export interface Network extends Located<'driver' | 'hasIpv6'> {
  readonly name: string;
  /** Its name on the engine, if it is one that the file expects to exist. */
  readonly externalName?: string;
  readonly driver?: string;
  readonly hasIpv6: boolean;
  /** Those that the file fixes, in CIDR notation. */
  readonly subnets: readonly string[];
  /** The gateways, and the services' fixed addresses. */
  readonly reservedAddresses: readonly string[];
}

export interface NetworkInterface extends Located {
  readonly network: Network;
  readonly fixedAddress?: string;
}

export interface PublishedPort {
  readonly port: number;
  readonly protocol: string;
  readonly hostAddress?: string;
  /** 0 for any free port. */
  readonly hostPort: number;
}

export interface Healthcheck {
  readonly command: readonly string[];
  readonly intervalMs: number;
  readonly timeoutMs: number;
  readonly startPeriodMs: number;
  readonly retries: number;
}

export type Readiness = 'started' | 'healthy' | 'completed';

export type ServiceField = 'workingFolder' | 'interfaces' | 'networkMode' | 'extraHosts' | 'ports';

export interface Service extends Located<ServiceField> {
  readonly name: string;
  readonly image?: string;
  /** How its image is built. Only for comparing with another service's. */
  readonly build?: unknown;
  /** Each is the image's own if absent. */
  readonly entrypoint?: readonly string[];
  readonly command?: readonly string[];
  readonly workingFolder?: string;
  readonly environment: Readonly<Record<string, string>>;
  readonly user: { readonly uid: number; readonly gid: number };
  readonly mounts: readonly Mount[];
  /** The user's files that its mounts, as written, put at a path. */
  readonly filesAt: Launch['filesAt'];
  readonly hostname?: string;
  readonly interfaces: readonly NetworkInterface[];
  /** Set if it has no addresses of its own. `service` is the one whose network it shares. */
  readonly networkMode?: { readonly name: string; readonly service?: string };
  readonly extraHosts: readonly { readonly host: string; readonly address: string }[];
  readonly ports: readonly PublishedPort[];
  readonly hasMemoryLimit: boolean;
  /** What it waits for before it starts, by service. */
  readonly dependencies: ReadonlyMap<string, Readiness>;
  /** Whether a container with its settings is all that it needs: no other service, copied file or hook. */
  readonly isSelfContained: boolean;
  readonly healthcheck?: Healthcheck;
  /** Absent if it stays down once it has exited. */
  readonly restart?: { readonly afterSuccess: boolean; readonly limit: number };
  readonly stop: { readonly signal: number; readonly gracePeriodMs: number };
  /** Its settings that have an effect and are not described in full. Only Docker can honour them. */
  readonly unmodelled: readonly Remark[];
  /** Its settings that would act outside the run, each with what it would do. */
  readonly escapes: readonly Remark[];
}

/** One container of a service. */
export interface Instance {
  /** The service's name, with `-N` added where it has replicas. Sequences and traces use this name. */
  readonly name: string;
  readonly service: Service;
  /** The names that it answers to on each of its networks. */
  readonly namesByNetwork: ReadonlyMap<string, readonly string[]>;
}

export interface Recognised extends MemberSettings {
  /** What the settings were read from, unless that was the network. */
  readonly launch?: Launch;
}

export interface Member extends Instance, Recognised {
  /** Its client port, if that goes through the proxy too. */
  readonly proxiedPort?: number;
  /** What it is to see in place of the user's mounted files: text by path. */
  readonly changedFiles?: ReadonlyMap<string, string>;
}

export function commandLineOf({ entrypoint = [], command = [] }: Service): string[] {
  return [...entrypoint, ...command];
}

/** Whether a host name or address means this instance on a network. A container also answers to NAME.NETWORK. */
export function answersTo({ service, namesByNetwork }: Instance, host: string, network: string): boolean {
  const address = service.interfaces.find((each) => each.network.name === network)?.fixedAddress;
  const own = [namesByNetwork.get(network) ?? [], address ?? []].flat();
  return own.some((name) => `${host}.`.toLowerCase().startsWith(`${name}.`.toLowerCase()));
}

export function withMounts<Some extends Instance>(instance: Some, mounts: readonly Mount[]): Some {
  return { ...instance, service: { ...instance.service, mounts } };
}

export function networksOf(instances: readonly Instance[]): Network[] {
  return [...new Set(instances.flatMap(({ service }) => service.interfaces.map(({ network }) => network)))];
}

export function serviceNamesOf(instances: readonly Instance[]): string[] {
  return [...new Set(instances.map(({ service }) => service.name))];
}
