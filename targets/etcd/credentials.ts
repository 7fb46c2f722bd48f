/** etcd itself has no setting for a password. These are the variables of Bitnami's image and of etcdctl. */
import type { ClientAccess, Launch } from '../target.ts';

export const HOW_TO_GIVE_A_PASSWORD =
  "Set ETCD_ROOT_PASSWORD or ETCD_ROOT_PASSWORD_FILE in the members' environment, or ETCDCTL_USER and ETCDCTL_PASSWORD";

/** root comes first, since it may do all that the workloads need. */
export function credentialsOf({ environment }: Launch): Pick<ClientAccess, 'login' | 'loginFiles'> {
  const { ETCD_ROOT_PASSWORD, ETCD_ROOT_PASSWORD_FILE, ETCDCTL_USER, ETCDCTL_PASSWORD } = environment;
  if (ETCD_ROOT_PASSWORD_FILE) {
    return { login: { user: 'root' }, loginFiles: { password: ETCD_ROOT_PASSWORD_FILE } };
  }
  if (ETCD_ROOT_PASSWORD) return { login: { user: 'root', password: ETCD_ROOT_PASSWORD } };
  if (!ETCDCTL_USER) return {};
  // With a password of its own, a name may hold a colon.
  if (ETCDCTL_PASSWORD) return { login: { user: ETCDCTL_USER, password: ETCDCTL_PASSWORD } };
  const [user, password] = ETCDCTL_USER.split(/:(.*)/s);
  return user && password ? { login: { user, password } } : {};
}
