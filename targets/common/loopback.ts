/** The host of a URL or of `HOST:PORT` that only the member itself can reach. */
export const LOOPBACK = /^(localhost|127\..*|\[::1\])$/;

/** The address on a member's loopback to which our clients are led, if it does not listen on its own. */
export const REACHED_LOOPBACK = '127.0.0.1';

export const OUT_OF_REACH = `it serves clients neither on its own address nor on ${REACHED_LOOPBACK}`;

/** A Unix socket, or a loopback address other than that one. */
const UNREACHED = /^(127\.(?!0\.0\.1$).*|\[?::1\]?|unix:.*)$/;

/** Those of a member's listeners that our clients can reach. Loopback comes last, as not every kernel can lead there. */
export function reachable<Listener extends { readonly host: string }>(
  listeners: readonly Listener[],
): Listener[] {
  const isOnLoopback = ({ host }: Listener): number => Number(LOOPBACK.test(host));
  return listeners
    .filter(({ host }) => !UNREACHED.test(host))
    .sort((a, b) => isOnLoopback(a) - isOnLoopback(b));
}
