/** Runs inside a cluster's network: load WRITES-A-SECOND ADDRESS... It writes through every member, and counts on a request from its parent. */
import { setTimeout as sleep } from 'node:timers/promises';
import { EtcdClient } from '../../targets/etcd/client.ts';

const [rate, ...addresses] = process.argv.slice(2);
const pauseMs = (1000 * addresses.length) / Number(rate);
let acknowledged = 0;

process.on('message', () => process.send?.(acknowledged));
process.on('disconnect', () => process.exit());
await Promise.all(
  addresses.map(async (address) => {
    const client = new EtcdClient({ address, port: 2379, timeoutMs: 2000 });
    for (let value = 0; ; value++) {
      client.write(`${address}/${value % 100}`, value).then(
        () => acknowledged++,
        () => undefined,
      );
      await sleep(pauseMs);
    }
  }),
);
