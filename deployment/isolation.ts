/** How a deployment runs on Docker, apart from the user's own containers and data. */
import type { ResolvedDestination } from './reach.ts';
import type { Instance, Member } from './service.ts';

export const PROXY_SERVICE = 'conan-proxy';

export interface IsolationPlan {
  readonly runId: string;
  /** With copies mounted in place of the user's folders. */
  readonly instances: readonly (Instance | Member)[];
  /** Absent while the members are not known. An address is absent where the engine may choose it. */
  readonly proxy?: {
    readonly addressByNetwork: ReadonlyMap<string, string | undefined>;
    readonly volumeByPath: ReadonlyMap<string, string>;
  };
  /** The labels of all that the run makes, and of the container of one instance. */
  readonly labelsOf: (instance?: string) => Readonly<Record<string, string>>;
  /** The image of the proxy and the anchors. DOCKER_DEFAULT_PLATFORM must not override its platform. */
  readonly tools: { readonly image: string; readonly platform: string };
  /** The services' tags that the engine has already. */
  readonly presentImages: readonly string[];
  readonly publishesPorts: boolean;
  readonly destinations: readonly ResolvedDestination[];
}

/** An anchor is an idle container that holds an instance's network, so that addresses and rules outlast a restart. */
export function anchorOf(instance: string): string {
  return `conan-anchor-${instance}`;
}

/** An instance with no network of its own needs no anchor. */
export function isAnchored({ service }: Instance): boolean {
  return service.networkMode === undefined;
}

export function anchorsOf(instances: readonly Instance[]): string[] {
  return instances.filter(isAnchored).map(({ name }) => anchorOf(name));
}

export function volumeCopyName(runId: string, volume: string): string {
  return `${runId}_${volume}`;
}
