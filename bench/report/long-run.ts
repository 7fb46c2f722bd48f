/** Makes up the folder of a busy five-node run, so that the benchmark needs no cluster and is the same every time. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [LEADER, ...FOLLOWERS] = ['n1', 'n2', 'n3', 'n4', 'n5'] as const;
const MESSAGES_A_WRITE = 2 * FOLLOWERS.length;
const WRITE_EVERY_MS = 5;
const DROP_EVERY = 97;

export function writeLongRun(folder: string, messages: number): void {
  const state = { kind: 'state', ms: 0, source: 'wire', term: '2', group: 'g' };
  const trace: object[] = [
    { ...state, node: LEADER, point: 'leader' },
    ...FOLLOWERS.map((node) => ({ ...state, node, point: 'term' })),
  ];
  const history: object[] = [];
  const times: object[] = [{ version: 1 }, { zeroAt: 0 }];
  let log = '';
  for (let write = 0; write < messages / MESSAGES_A_WRITE; write++) {
    const ms = write * WRITE_EVERY_MS;
    const operation = { process: write % 5, f: 'write', key: 'k', value: write, node: FOLLOWERS[write % 4] };
    history.push({ ...operation, type: 'invoke', ms }, { ...operation, type: 'ok', ms: ms + 3 });
    for (let turn = 0; turn < MESSAGES_A_WRITE; turn++) trace.push(messageOf(write, turn, ms));
    log += `applied entry ${write}\n`;
    times.push({ log: LEADER, at: ms + 2 });
  }

  const lines = (records: object[]): string => records.map((each) => `${JSON.stringify(each)}\n`).join('');
  mkdirSync(join(folder, 'logs'), { recursive: true });
  writeFileSync(join(folder, 'trace.jsonl'), lines(trace));
  writeFileSync(join(folder, 'history.jsonl'), lines(history));
  writeFileSync(join(folder, 'logs/times.jsonl'), lines(times));
  writeFileSync(join(folder, `logs/${LEADER}.log`), log);
}

function messageOf(write: number, turn: number, writeMs: number): object {
  const [id, index] = [write * MESSAGES_A_WRITE + turn, String(write)];
  const follower = FOLLOWERS[turn % FOLLOWERS.length];
  const ms = writeMs + 0.3 * (turn + 1);
  const entry = { index, term: '2', digest: (write * 2654435761).toString(16) };
  return {
    kind: 'message',
    ms,
    ...(turn < FOLLOWERS.length
      ? { from: LEADER, to: follower, message: 'append', type: 'MsgApp', entries: 1, log: [entry] }
      : { from: follower, to: LEADER, message: 'append-reply', type: 'MsgAppResp', entries: 0 }),
    term: '2',
    fields: { frame: 'message', index, logTerm: '2', commit: index, reject: false },
    id,
    connection: turn,
    group: 'g',
    ...(id % DROP_EVERY === 0
      ? { faults: [{ step: 0, fault: 'drop', model: 'protocol' }] }
      : { deliveredMs: ms + 0.2 }),
  };
}
