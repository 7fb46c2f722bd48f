import type { Nemesis } from '../../faults/nemesis.ts';
import { diskStallNemesis } from './disk-stall.ts';
import { BuiltinLoads } from './load/builtin.ts';
import type { LoadSite } from './load/site.ts';

/** The nemeses that both runtimes have for a node's resources. */
export function builtinNemeses(site: LoadSite): Nemesis[] {
  return [new BuiltinLoads(site), diskStallNemesis(site)];
}
