// Adds a workload to whichever system the cluster runs: clients increment a counter, and no count may be given twice.

/** @type {import('conan-proxy').Plugin} */
export default ({ Refused, callsOf, inconsistency }) => {
  const increment = {
    access: 'read-write',
    async perform(client, { key }) {
      // Nothing has been written yet, so a failed read is a certain failure.
      const seen = await client.read(key).catch((error) => Promise.reject(new Refused(error.message)));
      const count = (seen ?? 0) + 1;
      if (await client.compareAndSwap(key, seen, count)) return count;
      throw new Refused('mismatch');
    },
    step: () => null,
    answer: ({ value }) => `the count ${value}`,
  };

  function checkCounts({ history }) {
    const given = new Map();
    const repeats = [];
    for (const { outcome } of callsOf(history, ['increment'])) {
      if (outcome.type !== 'ok') continue;
      const count = `${outcome.key} = ${outcome.value}`;
      if (given.has(count)) repeats.push({ first: given.get(count), again: outcome });
      else given.set(count, outcome);
    }
    return inconsistency('repeated-count', `${repeats.length} count(s) were given twice`, repeats);
  }

  const counter = {
    generator: (prefix) => ({ next: () => ({ f: 'increment', key: `${prefix}counter`, value: null }) }),
    operations: { increment },
    checks: { counts: checkCounts },
    sentences: { 'repeated-count': 'Two clients were given the same count.' },
    remarks: ({ again }) => [{ after: again, text: 'Another client already has that count.' }],
  };

  return { workloads: { counter } };
};
