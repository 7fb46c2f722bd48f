import type { Head } from '../http/head.ts';

export function groupOf(request: Head): string {
  return request.headers.get('x-etcd-cluster-id') ?? '';
}

export function memberIn(request: Head, header: string): bigint {
  const id = request.headers.get(header) ?? '';
  if (!/^[0-9a-f]{1,16}$/i.test(id)) throw new Error(`the ${header} header holds no member id`);
  return BigInt(`0x${id}`);
}
