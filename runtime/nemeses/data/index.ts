import { memberNamed, type Cluster } from '../../../deployment/deployment.ts';
import type { Nemesis } from '../../../faults/nemesis.ts';
import type { AlterData } from '../../../faults/primitives.ts';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import type { FaultEffect } from '../../../model/records/fault-record.ts';
import { evaluating } from '../../host/programs.ts';
import type { Container, Testbed } from '../../runtime.ts';
import { chooseDamage, describeDamage, type DataFile } from './damage.ts';
import { dataPlacesOf } from './places.ts';
import type { DataOrder } from './worker.ts';

const MOST_FILES_LISTED = 8;

export function alterDataNemesis(testbed: Testbed, cluster: Cluster): Nemesis<AlterData> {
  return {
    kinds: ['#alter-data'],
    start: (fault) =>
      testbed
        .unobserved(fault.node, () => alterData(fault, testbed.container(fault.node), cluster))
        .catch((error: unknown) => {
          throw new EnvironmentError(`cannot change the data of ${fault.node}: ${messageOf(error)}`);
        }),
  };
}

async function alterData(fault: AlterData, container: Container, cluster: Cluster): Promise<FaultEffect> {
  const places = dataPlacesOf(memberNamed(cluster, fault.node), cluster, {
    workingFolder: await container.workingFolder(),
    imageVolumes: await container.imageVolumes(),
  });
  if (places.folders.length === 0) {
    throw new Error('its settings do not say where that is. To mend this: give it an empty volume there');
  }
  const run = async (order: DataOrder): Promise<unknown> => {
    const args = evaluating(new URL('worker.js', import.meta.url), order);
    return JSON.parse(await container.runOnData(places.folders, args));
  };

  if (fault.change === 'wipe') {
    const touched = (await run({ action: 'empty', ...places })) as number;
    return { touched, unit: 'file', detail: `emptied ${places.folders.join(' and ')}` };
  }
  const files = (await run({ action: 'list', ...places })) as DataFile[];
  const damage = chooseDamage(files, fault);
  if (!damage) {
    const listed = files.slice(0, MOST_FILES_LISTED).map(({ path, size }) => `${path} of ${size} bytes`);
    return { touched: 0, unit: 'file', detail: `no file suits; it has ${listed.join(', ') || 'none'}` };
  }
  await run(damage);
  return { touched: 1, unit: 'file', detail: describeDamage(damage) };
}
