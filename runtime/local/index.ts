/** The runtime that needs no Docker and no root: this machine's own programs, each in namespaces of its own. */
import { instancesOf } from '../../deployment/deployment.ts';
import type { Runtime } from '../runtime.ts';
import { planNetworks } from './addresses.ts';
import { digestOf, hostPathOfProgram } from './host-program.ts';
import { openInspector } from './inspector.ts';
import { checkMachine, checkSupported } from './support.ts';
import { prepareTestbed } from './testbed.ts';

export const localRuntime: Runtime = {
  name: 'local',
  openInspector,
  check(cluster) {
    checkSupported(cluster);
    planNetworks(instancesOf(cluster));
    checkMachine();
  },
  programOf: hostPathOfProgram,
  idOfProgram: digestOf,
  whyOnlyOne: () => undefined,
  prepare: prepareTestbed,
};
