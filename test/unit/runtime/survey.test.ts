import { expect, test } from 'vitest';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { recogniseProtocol } from '../../../runtime/survey/by-protocol.ts';

test('a member that nobody was heard to dial is known by its program and port', async () => {
  const listening = (address, program, dialled = []) => ({
    hostname: address,
    addresses: [address],
    listeners: [{ words: [program], environment: {}, ports: [7000], files: {} }],
    dialled,
  });
  const states = new Map([
    ['leader', listening('10.0.0.1', 'store', [{ address: '10.0.0.2', port: 7000 }])],
    ['follower', listening('10.0.0.2', 'store')],
    ['late', listening('10.0.0.3', 'store')],
    ['unrelated', listening('10.0.0.4', 'web')],
  ]);
  const hex = Buffer.from('GET /raft/stream').toString('hex');
  const inspector = {
    captureHandshakes: async (_, endpoints) => endpoints.map((each) => ({ ...each, hex })),
  };
  const { members } = await recogniseProtocol(inspector, states, { targets: [], codecs: [etcdCodec] });
  expect([...members.keys()]).toEqual(['leader', 'follower', 'late']);
});
