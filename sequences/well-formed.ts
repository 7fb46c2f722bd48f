/** What spans the fields and steps of a sequence: each name that a step uses, an earlier one must have given. */
import type { Match } from '../model/sequence/match.ts';
import { findName, unknownName } from '../model/parsing/names.ts';
import { isRole, rolesOf, SERVICE_PREFIX } from '../model/sequence/node-reference.ts';
import type { NodeReference } from '../model/sequence/node-reference.ts';
import { endsHold, isClientOperation, isSystemFault, misfit } from '../model/sequence/sequence.ts';
import type { Fault, Release, Sequence, Step, Trigger } from '../model/sequence/sequence.ts';
import { mapNodes } from '../faults/system.ts';

/** `path` is where a file has the thing in question. */
type Complain = (problem: string, ...path: PropertyKey[]) => void;
type Replace = (reference: NodeReference, ...path: PropertyKey[]) => NodeReference;

/** Whether a sequence can be written to a file and read back. Deleting or moving a step can leave one that cannot. */
export function isWellFormed(sequence: Sequence, nodes: readonly string[]): boolean {
  const problems: string[] = [];
  checkSequence(sequence, nodes, (problem) => problems.push(problem));
  return problems.length === 0;
}

/** Complains of each flaw, and returns the sequence with every node reference spelled as the cluster does. */
export function checkSequence(sequence: Sequence, nodes: readonly string[], complain: Complain): Sequence {
  const scope = new Scope(nodes, complain);
  return sequence.map((step, index): Step => {
    const when = scope.trigger(step.when, [index, 'when']);
    const inject = step.inject.map((fault, position) =>
      scope.fault(fault, when, [index, 'inject', position]),
    );
    return { ...step, when, inject };
  });
}

/** The fault with each node that it names replaced. */
export function mapReferences<Kind extends Fault>(fault: Kind, replace: Replace): Kind {
  const any: Fault = fault;
  if (isSystemFault(any)) return mapNodes(any, replace) as Kind;
  if (any.kind === 'hold') return { ...fault, match: any.match && mapEnds(any.match, replace) };
  if (any.kind === 'reset') return { ...fault, ...mapKeys(any, ['node', 'peer'], replace) };
  return isClientOperation(any) ? { ...fault, node: replace(any.node, 'node') } : fault;
}

export function referencesOf(fault: Fault): NodeReference[] {
  const references: NodeReference[] = [];
  mapReferences(fault, (reference) => (references.push(reference), reference));
  return references;
}

function mapEnds<Matching extends Match>(match: Matching, replace: Replace): Matching {
  return { ...match, ...mapKeys(match, ['from', 'to'], replace) };
}

function mapKeys<Key extends string>(
  holder: Partial<Record<Key, NodeReference>>,
  keys: readonly Key[],
  replace: Replace,
): object {
  return Object.fromEntries(
    keys.flatMap((key) => (holder[key] === undefined ? [] : [[key, replace(holder[key], key)]])),
  );
}

/** The names that the steps so far have given to nodes, and the holds that they have left open. */
class Scope {
  readonly #kept: string[] = [];
  #holds: (string | undefined)[] = [];

  constructor(
    private readonly nodes: readonly string[],
    private readonly complain: Complain,
  ) {}

  trigger(when: Trigger, path: PropertyKey[]): Trigger {
    if (when.kind === 'after') return when;
    if (when.kind === 'message') return mapEnds(when, this.#speller(path));
    const spelled = { ...when, ...mapKeys(when, ['node'], this.#speller(path)) };
    if (when.kind === 'event') this.#keep(when.as, path);
    return spelled;
  }

  fault(fault: Fault, when: Trigger, path: PropertyKey[]): Fault {
    const problem = misfit(fault.kind, when) ?? (when.kind === 'message' ? undefined : lackOfMessage(fault));
    if (problem !== undefined) this.complain(problem, ...path);
    const spelled = mapReferences(fault, this.#speller([...path, fault.kind]));
    if ('as' in fault) this.#keep(fault.as, [...path, fault.kind]);
    if (fault.kind === 'hold') this.#holds.push(fault.name);
    if (fault.kind === 'release') this.#release(fault, path);
    return spelled;
  }

  #speller(path: PropertyKey[]): Replace {
    const { nodes } = this;
    const plain = [...rolesOf(nodes.length), ...this.#kept, ...nodes.filter((node) => !isRole(node))];
    const known = [...plain, ...nodes.map((node) => SERVICE_PREFIX + node)];
    return (reference, ...within) => {
      const spelled = findName(reference, known);
      if (spelled === undefined) this.complain(unknownName('node', reference, plain), ...path, ...within);
      return spelled ?? reference;
    };
  }

  #keep(name: string | undefined, path: PropertyKey[]): void {
    if (name === undefined) return;
    if (isRole(name) || this.nodes.includes(name) || name.startsWith(SERVICE_PREFIX)) {
      this.complain(`"${name}" already names a role or a service`, ...path, 'as');
    }
    this.#kept.push(name);
  }

  #release(release: Release, path: PropertyKey[]): void {
    const others = this.#holds.filter((name) => release.hold !== undefined && name !== release.hold);
    if (others.length === this.#holds.length) {
      const which = release.hold === undefined ? 'no hold' : `no hold named "${release.hold}"`;
      this.complain(`there is nothing to release: the steps before leave ${which}`, ...path);
    }
    if (endsHold(release)) this.#holds = others;
  }
}

/** Why a fault that takes its aim from the step's message cannot do without one. */
function lackOfMessage(fault: Fault): string | undefined {
  if (fault.kind === 'hold' && !fault.match) {
    return 'hold needs to know what to hold: give it "from", "to" or "message", or the step an "at"';
  }
  if (fault.kind === 'reset' && fault.node === undefined) {
    return 'reset needs a connection: give it a "node", or the step an "at"';
  }
  return undefined;
}
