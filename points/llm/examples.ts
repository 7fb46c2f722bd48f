/** The worked examples: made-up code in each language, with every kind, and with functions that hold no point. */
import type { Kind } from '../kinds.ts';

interface Example {
  readonly code: string;
  readonly points: readonly { line: number; kind: Kind; reason: string }[];
}

export const EXAMPLES: readonly Example[] = [
  {
    code: `void on_tick(replica_t *me) {
2: me->idle_ms += TICK_MS;
3: if (me->idle_ms > me->patience_ms) {
4: log_warn("primary is silent");
5: me->view++;
6: me->mode = MODE_CANDIDATE;
7: broadcast_ballot(me);
}
}`,
    points: [
      { line: 4, kind: 'timeout', reason: 'the primary timed out' },
      { line: 5, kind: 'term', reason: 'the view rises' },
      { line: 6, kind: 'role', reason: 'becomes a candidate' },
      { line: 7, kind: 'vote', reason: 'starts an election' },
    ],
  },
  {
    code: `func (g *Group) Lag(member string) uint64 {
2: g.mu.Lock()
3: defer g.mu.Unlock()
4: return g.decided - g.acked[member]
}`,
    points: [],
  },
  {
    code: `Reply onAccept(Accept msg) {
2: stats.increment("accepts");
3: Reply reply = new Reply(id, promised);
4: if (msg.ballot < promised) {
5: return reply.refuse();
}
7: journal.append(msg.slot, msg.value);
8: if (msg.decided > decided) {
9: decided = msg.decided;
}
11: return reply.accept();
}`,
    points: [
      { line: 5, kind: 'error', reason: 'rejects a stale ballot' },
      { line: 7, kind: 'log', reason: 'appends an entry' },
      { line: 9, kind: 'commit', reason: 'the decided slot moves' },
    ],
  },
  {
    code: `fn encode(&self, out: &mut Vec<u8>) {
2: let mut header = Header::default();
3: header.epoch = self.epoch;
4: out.extend(header.bytes());
}`,
    points: [],
  },
  {
    code: `func (g *Group) catchUp(from string) error {
2: began := time.Now()
3: image, err := g.net.Fetch(from)
4: if err != nil {
5: g.log.Errorf("no checkpoint from %s: %v", from, err)
6: return err
}
8: g.machine.Load(image)
9: g.members = image.Members
10: g.timings.Record("catch-up", began)
11: return nil
}`,
    points: [
      { line: 5, kind: 'error', reason: 'the transfer failed' },
      { line: 8, kind: 'snapshot', reason: 'installs a checkpoint' },
      { line: 9, kind: 'membership', reason: 'replaces the members' },
    ],
  },
];
