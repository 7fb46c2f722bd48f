import type { Cluster, Deployment } from '../deployment/deployment.ts';
import type { Candidates } from '../deployment/detection/recognition.ts';
import { OPERATOR_ACTIONS } from '../faults/kinds/operator.ts';
import { allEntriesOf } from '../model/parsing/yaml-data.ts';
import type { YamlFile } from '../model/parsing/yaml-file.ts';
import { WIRE_STATE_CHANGES } from '../protocols/index.ts';
import { readSequence } from '../sequences/sequence-file.ts';
import type { Vocabulary } from '../sequences/sequence-schema.ts';
import { faultsOf } from '../targets/target.ts';
import { EXIT_POINT, weightsOf } from './points.ts';
import { expectedRolesOf, explainNoLeader } from './roles.ts';
import { clientProblemOf } from './workloads.ts';

export function vocabularyOf(cluster: Cluster): Vocabulary {
  const { codec } = cluster.target;
  return {
    nodes: cluster.members.map(({ name }) => name),
    descriptors: faultsOf(cluster.target),
    nativeTypes: codec.nativeTypes,
    hasOpenTypes: codec.hasOpenTypes,
    fieldNames: codec.fieldNames,
    transport: codec,
    clientProblem: clientProblemOf(cluster),
    leaderProblem: expectedRolesOf(cluster) === 'none' ? explainNoLeader(cluster) : undefined,
    events: Object.keys(weightsOf(cluster)),
  };
}

/**
 * A survey starts every service, so a sequence that no outcome of it could save is refused first. It is read as though
 * every service were a member, of every system that is still in question.
 */
export function checkBeforeSurvey(faults: YamlFile, { settings }: Deployment, search: Candidates): void {
  const { instances, targets, codecs } = search;
  // A step may give a node the name of a service that turns out to be no member.
  const given = allEntriesOf(faults.data).flatMap(([key, value]) => (key === 'as' ? [value] : []));
  const events = [
    ...WIRE_STATE_CHANGES,
    ...Object.keys(settings.points ?? {}),
    ...targets.flatMap(({ logPoints }) => logPoints.map(({ point }) => point)),
    EXIT_POINT,
  ];
  const areFieldsKnown = codecs.every(({ fieldNames }) => fieldNames);
  readSequence(faults, {
    nodes: instances.map(({ name }) => name).filter((name) => !given.includes(name)),
    // `http` in x-conan may yet give a system any of an operator's actions.
    descriptors: [
      ...targets.flatMap(faultsOf).filter(({ family }) => family !== 'operator'),
      ...OPERATOR_ACTIONS,
    ],
    events: [...new Set(events)],
    nativeTypes: [...new Set(codecs.flatMap(({ nativeTypes }) => nativeTypes))],
    hasOpenTypes: codecs.some(({ hasOpenTypes }) => hasOpenTypes),
    fieldNames: areFieldsKnown ? codecs.flatMap(({ fieldNames = [] }) => fieldNames) : undefined,
  });
}
