/** A correct Raft with no clock, whose trace shows all that the proxy and a crash can do to messages. */
import { Random } from '../../model/random.ts';

const NAMES = ['n1', 'n2', 'n3'];

/**
 * Messages are read by the proxy long after they were made, even after their sender restarted, and are then lost,
 * repeated and delivered in any order. Only appends keep their order on the way to the proxy, as on one connection.
 */
export function modelTrace(seed: number, turns: number) {
  const random = new Random(seed);
  const nodes = NAMES.map((name) => ({ name, term: 0, log: [{ term: 0 }], commit: 0, role: 'follower' }));
  const [unread, underWay, trace] = [[], [], []];
  let ms = 0;

  const send = (node, to, message, body) =>
    unread.push({ from: node.name, to, message, term: node.term, ...body });
  const othersOf = (node) => NAMES.filter((name) => name !== node.name);

  function stand(node) {
    Object.assign(node, { term: node.term + 1, votedFor: node.name, role: 'candidate' });
    for (const to of othersOf(node)) {
      send(node, to, 'vote', { last: [node.log.at(-1).term, node.log.length] });
    }
  }

  function replicate(node) {
    if (random.chance(0.5)) node.log.push({ term: node.term, digest: String(ms) });
    const base = Math.max(node.log.length - random.pick([1, 2, 2, 4, 100]), 0);
    const body = { base, baseTerm: node.log[base].term, log: node.log.slice(base + 1), commit: node.commit };
    send(node, random.pick(othersOf(node)), body.log.length > 0 ? 'append' : 'empty-append', body);
  }

  function receive(node, { from, message, term, ...body }) {
    if (term > node.term) Object.assign(node, { term, votedFor: undefined, role: 'follower' });
    if (term < node.term) return;
    if (message === 'vote') {
      const isUpToDate = (body.last[0] - node.log.at(-1).term || body.last[1] - node.log.length) >= 0;
      if (isUpToDate) node.votedFor ??= from;
      send(node, from, 'vote-reply', { accepts: node.votedFor === from });
    } else if (message === 'vote-reply') {
      if (body.accepts && node.role === 'candidate') node.role = 'leader';
    } else if (message === 'append-reply') {
      if (node.role === 'leader' && node.log[body.matched].term === term) {
        node.commit = Math.max(node.commit, body.matched);
      }
    } else if (node.log[body.base]?.term === body.baseTerm) {
      node.role = 'follower';
      body.log.forEach((entry, place) => {
        const index = body.base + 1 + place;
        if (node.log[index]?.term !== entry.term) node.log.splice(index, Infinity, entry);
      });
      const matched = body.base + body.log.length;
      node.commit = Math.max(node.commit, Math.min(body.commit, matched));
      send(node, from, 'append-reply', { accepts: true, matched });
    }
  }

  function read(chosen) {
    const isAhead = (other) =>
      ['from', 'to'].every((end) => other[end] === chosen[end]) && other.log && chosen.log;
    const [message] = unread.splice(
      unread.findIndex((other) => other === chosen || isAhead(other)),
      1,
    );
    const record = recordOf(message, ms);
    trace.push(record);
    if (random.chance(0.9)) underWay.push({ message, record });
  }

  function deliver(flight) {
    if (random.chance(0.9)) underWay.splice(underWay.indexOf(flight), 1);
    flight.record.deliveredMs ??= ms;
    receive(nodes[NAMES.indexOf(flight.message.to)], flight.message);
  }

  for (; ms < turns; ms++) {
    const node = random.pick(nodes);
    if (random.chance(0.005)) Object.assign(node, { role: 'follower', commit: 0 });
    else if (node.role !== 'leader' && random.chance(0.02)) stand(node);
    else if (node.role === 'leader' && random.chance(0.4)) replicate(node);
    else if (unread.length > 0 && random.chance(0.5)) read(random.pick(unread));
    else if (underWay.length > 0) deliver(random.pick(underWay));
  }
  return trace;
}

function recordOf(
  { from, to, message, term, log = [], base, baseTerm, commit, accepts, matched },
  ms: number,
) {
  return {
    ...{ kind: 'message', ms, id: ms, from, to, message, type: message, term: String(term) },
    ...{
      entries: log.length,
      fields: {},
      connection: NAMES.indexOf(from) * 3 + NAMES.indexOf(to),
      group: '',
    },
    log: log.map((entry, place) => ({ ...entry, index: String(base + 1 + place), term: String(entry.term) })),
    raft: {
      base: base === undefined ? undefined : { index: String(base), term: String(baseTerm) },
      commit: commit?.toString(),
      accepts: accepts || undefined,
      matched: matched?.toString(),
    },
  };
}
