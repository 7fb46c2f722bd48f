/** Joins the names of workloads that run at once, as in `kv+leases`. */
export const MIX_SIGN = '+';

/** The name of the workload that runs the programs under `commands` in `x-conan`. */
export const COMMAND_WORKLOAD = 'command';

/** The name under which a round has no load, so that its only client operations are those of its steps. */
export const NO_WORKLOAD = 'none';
