/** `leader`, `follower-N`, a name kept with `as`, a service name, or `service:NAME`. */
export type NodeReference = string;

export const SERVICE_PREFIX = 'service:';

export function isRole(reference: NodeReference): boolean {
  return /^(leader|follower-\d+)$/.test(reference);
}

export function rolesOf(nodeCount: number): NodeReference[] {
  return ['leader', ...Array.from({ length: nodeCount - 1 }, (_, index) => `follower-${index + 1}`)];
}
