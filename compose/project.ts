/** A Compose project with its short forms spelt out and its variables filled in. Keys are Compose's own. */
import type { Settings } from '../deployment/settings.ts';
import type { InputError } from '../model/errors.ts';
import type { Path } from '../model/parsing/yaml-file.ts';

export interface ComposeMount {
  readonly type: string;
  /** A volume's key, or an absolute path. Absent for an anonymous volume. */
  readonly source?: string;
  readonly target: string;
  readonly read_only?: boolean;
  readonly bind?: { readonly selinux?: string };
  readonly volume?: { readonly subpath?: string };
}

export interface ComposePort {
  readonly target: number;
  /** Any free port if absent. */
  readonly published?: string;
  readonly host_ip?: string;
  readonly protocol?: string;
}

export interface ComposeService {
  readonly image?: string;
  readonly build?: object;
  readonly pull_policy?: string;
  readonly entrypoint?: readonly string[] | null;
  readonly command?: readonly string[] | null;
  readonly environment?: Readonly<Record<string, string | null>>;
  readonly hostname?: string;
  readonly container_name?: string;
  readonly working_dir?: string;
  readonly user?: string;
  readonly restart?: string;
  readonly stop_signal?: string;
  readonly stop_grace_period?: string;
  readonly networks?: Readonly<
    Record<string, { readonly aliases?: readonly string[]; readonly ipv4_address?: string } | null>
  >;
  readonly network_mode?: string;
  readonly dns?: readonly string[];
  readonly links?: readonly string[];
  readonly extra_hosts?: readonly string[];
  readonly ports?: readonly ComposePort[];
  readonly volumes?: readonly ComposeMount[];
  readonly volumes_from?: readonly string[];
  readonly pid?: string;
  readonly ipc?: string;
  readonly cap_add?: readonly string[];
  readonly tmpfs?: readonly string[];
  readonly depends_on?: Readonly<Record<string, { readonly condition: string; readonly required?: boolean }>>;
  readonly healthcheck?: {
    readonly test?: readonly string[];
    readonly interval?: string;
    readonly timeout?: string;
    readonly start_period?: string;
    readonly retries?: number;
    readonly disable?: boolean;
  };
  readonly profiles?: readonly string[];
  readonly scale?: number;
  readonly deploy?: {
    readonly replicas?: number;
    readonly resources?: { readonly limits?: { readonly memory?: unknown } };
  };
  readonly [other: string]: unknown;
}

export interface ComposeNetwork {
  /** What the engine calls it. */
  readonly name?: string;
  readonly driver?: string;
  readonly enable_ipv6?: boolean;
  readonly ipam?: { readonly config?: readonly { readonly subnet?: string; readonly gateway?: string }[] };
  readonly [other: string]: unknown;
}

export interface ComposeVolume {
  /** What the engine calls it. */
  readonly name?: string;
  readonly external?: unknown;
  readonly driver_opts?: Readonly<Record<string, string | undefined>>;
}

export interface ComposeModel {
  readonly name: string;
  readonly services: Readonly<Record<string, ComposeService>>;
  readonly networks?: Readonly<Record<string, ComposeNetwork | null>>;
  readonly volumes?: Readonly<Record<string, ComposeVolume | null>>;
  readonly [other: string]: unknown;
}

export interface Project {
  readonly model: ComposeModel;
  /** Where relative paths start. */
  readonly folder: string;
  /** The `x-conan` block. */
  readonly settings: Settings;
  /** An error that names the file and line where `path` is written. */
  readonly error: (path: Path, cause: string) => InputError;
}
