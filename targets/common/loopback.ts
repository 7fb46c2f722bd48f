/** The host of a URL or of `HOST:PORT` that only the member itself can reach. */
export const LOOPBACK = /^(localhost|127\..*|\[::1\])$/;
