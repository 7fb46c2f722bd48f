import type { Cluster } from '../deployment/deployment.ts';
import type { Vocabulary } from '../sequences/sequence-schema.ts';
import { faultsOf } from '../targets/faults.ts';
import { weightsOf } from './points.ts';
import { clientProblemOf } from './workloads.ts';

export function vocabularyOf(cluster: Cluster): Vocabulary {
  const { codec } = cluster.target;
  return {
    nodes: cluster.members.map(({ name }) => name),
    descriptors: faultsOf(cluster.target),
    nativeTypes: codec.nativeTypes,
    fieldNames: codec.fieldNames,
    transport: codec,
    clientProblem: clientProblemOf(cluster),
    events: Object.keys(weightsOf(cluster)),
  };
}
