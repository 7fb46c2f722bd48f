/** Joins the names of workloads that run at once, as in `kv+leases`. */
export const MIX_SIGN = '+';
