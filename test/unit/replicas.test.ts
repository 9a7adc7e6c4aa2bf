import { describe, expect, test } from 'vitest';
import { NO_TRAITS } from '../../src/backends/kafka/traits.ts';
import { known, OFFLINE, UNREAD, unknown } from '../../src/core/known.ts';
import { assess } from '../../src/core/planning/assess.ts';
import { markCauses, withoutDrift } from '../../src/core/planning/causes.ts';
import { parseDeclaration } from '../../src/files/declaration.ts';
import { resolve } from '../../src/project/resolve.ts';
import { KINDS } from '../../src/resources/index.ts';
import { topicKind } from '../../src/resources/topic/index.ts';
import { diffReplicas, replicaNeeds } from '../../src/resources/topic/replicas/diff.ts';
import { layoutLines, moveCost, movesOf } from '../../src/resources/topic/replicas/move-cost.ts';
import { writeRecord } from '../../src/resources/topic/replicas/move-record.ts';

const OPTIONS = { listUndeclared: false, rebalance: false, rotate: [] };
const DENIED = unknown('unauthorized', 'this principal lacks Describe on the cluster');

async function declare(topics, drain?) {
  const text = JSON.stringify({ clusters: { here: { bootstrap: 'localhost:9092', drain } }, topics });
  const declaration = parseDeclaration([{ name: 'kafka.yaml', path: 'kafka.yaml', text }]);
  const { desired, findings } = await resolve(declaration, { cluster: 'here', vars: new Map() });
  expect([...declaration.findings, ...findings]).toEqual([]);
  return desired;
}

/** Brokers are numbered from 1, with a letter for each one's rack. A topic is its assignment, or null. */
function cluster(racks, topics, { down = [], overrides = {}, ...rest } = {}) {
  const brokers = [...racks]
    .map((rack, index) => ({ id: index + 1, host: 'localhost', port: 9092, rack: rack === '-' ? undefined : rack }))
    .filter(({ id }) => !down.includes(id));
  const partition = (replicas) => {
    const isr = replicas.filter((id) => !down.includes(id));
    return { leader: isr[0] ?? -1, replicas, isr };
  };
  const live = (name, assignment) => ({
    name,
    internal: false,
    partitions: assignment.map((entry) => (Array.isArray(entry) ? partition(entry) : entry)),
    overrides: known(new Map(Object.entries(overrides))),
  });
  return {
    ...KINDS.unread(UNREAD),
    cluster: known({ id: 'id', address: 'localhost:9092', brokers, ...NO_TRAITS }),
    topics: new Map(Object.entries(topics).map(([name, one]) => [name, known(one && live(name, one))])),
    everyTopic: known(true),
    fencedBrokers: known(down),
    reassignments: known([]),
    ...rest,
  };
}

async function diff(topics, state, { drain, rebalance = false } = {}) {
  const { fields, findings } = diffReplicas(await declare(topics, drain), state, { ...OPTIONS, rebalance });
  return {
    fields: Object.fromEntries(
      (fields.get('t') ?? []).map(({ path, before, after }) => [path, `${before} > ${after}`]),
    ),
    findings: findings.map(({ level, code, message }) => `${level} ${code}: ${message}`),
  };
}

describe('without a rule', () => {
  test('nothing is read and nothing moves, however uneven the cluster', async () => {
    const topics = { t: { partitions: 2, replicationFactor: 2 } };
    expect(replicaNeeds(await declare(topics), OPTIONS)).toEqual({});
    expect(
      await diff(
        topics,
        cluster('aab', {
          t: [
            [1, 2],
            [1, 2],
          ],
        }),
      ),
    ).toEqual({ fields: {}, findings: [] });
  });

  test('uneven partitions are brought into line, and added ones are left to the broker', async () => {
    const { fields } = await diff(
      { t: { partitions: 4, replicationFactor: 2 } },
      cluster('abc', { t: [[1], [2, 1], [3, 1, 2]] }),
    );
    expect(fields).toEqual({ replicationFactor: '1 > 2', 'replicas.0': '1 > 1,3', 'replicas.2': '3,1,2 > 3,2' });
  });
});

describe('contradictions, found without a cluster', () => {
  test.each([
    [{ placement: { brokers: [1, 1] } }, 'names broker 1 twice'],
    [
      {
        placement: {
          assignment: [
            [1, 2],
            [3, 3],
          ],
        },
      },
      'names broker 3 twice',
    ],
    [{ replicationFactor: 3, placement: { brokers: [1, 2] } }, 'leaves 2 brokers for 3 replicas'],
    [{ replicationFactor: 2, placement: { brokers: [1, 9] } }, 'since `drain` takes broker 9'],
    [{ placement: { assignment: [[1]], racks: 'spread' } }, 'leaves no choice for `racks`'],
    [{ partitions: 3, placement: { assignment: [[1]] } }, 'lists 1 partition, but the topic has 3'],
    [{ replicationFactor: 2, placement: { assignment: [[1]] } }, '`replicationFactor` is 2'],
    [{ placement: { assignment: [[1], [1, 2]] } }, 'partition 1 2 replicas, but partition 0 has 1'],
    [{ placement: { assignment: [[9]] } }, 'uses broker 9, which `drain` empties'],
  ])('%j', async (t, message) => {
    const { findings } = await diff({ t }, KINDS.unread(OFFLINE), { drain: [9] });
    expect(findings).toEqual([expect.stringMatching(/^error replication-factor/)]);
    expect(findings[0]).toContain(message);
  });
});

describe('what the cluster cannot do', () => {
  test.each([
    [{ replicationFactor: 4 }, cluster('abc', { t: null }), 'needs 4 brokers, and the cluster has 3'],
    [{ replicationFactor: 3 }, cluster('abc', { t: [[1]] }, { down: [3] }), 'only 2 running brokers'],
    [
      { placement: { brokers: [1, 7] } },
      cluster('abc', { t: [[1]] }),
      'names broker 7, which the cluster does not have',
    ],
    [{ placement: { racks: 'spread' } }, cluster('ab-', { t: [[1]] }), 'no rack is set on broker 3'],
    [{ placement: { assignment: [[3]] } }, cluster('abc', { t: [[1]] }, { down: [3] }), 'onto broker 3, which is down'],
    [{ placement: { assignment: [[3]] } }, cluster('abc', { t: [[1, 3]] }, { down: [3] }), 'relies on broker 3'],
    [{ replicationFactor: 2 }, cluster('abc', { t: [[3]] }, { down: [3] }), 'has no leader'],
    [{ replicationFactor: 2 }, cluster('abc', { t: [[1, 2, 3]] }, { down: [2, 3] }), 'relies on broker'],
    [
      { placement: { assignment: [[1], [2]] } },
      cluster('abc', { t: [[1]] }),
      'lists 2 partitions, but the topic has 1',
    ],
    [{ placement: { brokers: [1] } }, cluster('abc', { t: null }), 'defaults for new topics cannot be read'],
  ])('%j is refused (%#)', async (t, state, message) => {
    const { fields, findings } = await diff({ t }, state);
    expect(findings).toEqual([expect.stringMatching(/^error replication-factor/)]);
    expect(findings[0]).toContain(message);
    expect(fields['replicas.0']).toBeUndefined();
  });

  test('an outage by itself moves nothing, but stops a rebalance', async () => {
    const topics = { t: { replicationFactor: 3, placement: { racks: 'spread', brokers: [1, 2, 3, 4] } } };
    const state = cluster('abca', { t: [[1, 2, 3]] }, { down: [3] });
    expect(await diff(topics, state)).toEqual({ fields: {}, findings: [] });
    expect((await diff(topics, state, { rebalance: true })).findings).toEqual([
      'error replication-factor: Cannot rebalance without broker 3',
    ]);
  });

  test('where stopped brokers are not listed, the replicas give them away', async () => {
    const state = cluster(
      'abc',
      { t: null, other: [[3, 1]] },
      { down: [3], fencedBrokers: unknown('unsupported', 'old') },
    );
    expect((await diff({ t: { replicationFactor: 3 } }, state)).findings).toEqual([
      'warning replication-factor: It would start under-replicated, with replicas on broker 3, which is down',
    ]);
  });
});

test('a drain empties declared topics, even from a dead broker, and lists the rest', async () => {
  const state = cluster(
    'abca',
    {
      t: [[4, 2]],
      other: [
        [4, 1],
        [2, 4],
      ],
    },
    { down: [4] },
  );
  expect(await diff({ t: {} }, state, { drain: [4] })).toEqual({
    fields: { 'replicas.0': '4,2 > 2,3' },
    findings: ['warning drain: Broker 4 keeps 2 replicas of 1 topic that no file declares'],
  });
});

describe('a reassignment in flight', () => {
  const moving = { t: [{ leader: 1, replicas: [2, 3, 1], isr: [1, 2] }] };
  const reassignments = known([{ topic: 't', partition: 0, replicas: [2, 3, 1], adding: [3], removing: [1] }]);

  test("someone else's counts by its target, and holds up moves and growth", async () => {
    const state = cluster('abc', moving, { reassignments });
    expect(await diff({ t: { replicationFactor: 2 } }, state)).toEqual({
      fields: {},
      findings: [expect.stringMatching(/^note reassignment/)],
    });
    for (const t of [{ replicationFactor: 3 }, { partitions: 2 }]) {
      expect((await diff({ t }, state)).findings).toEqual([expect.stringMatching(/^error reassignment/)]);
    }
  });

  test('is looked for when its temporary replicas happen to match the factor', async () => {
    const { fields } = await diff({ t: { replicationFactor: 3 } }, cluster('abc', moving, { reassignments: UNREAD }));
    expect(fields).toHaveProperty('replicationFactor');
  });

  test('where it cannot be listed, only a topic that is wholly in sync may grow', async () => {
    const grow = (topics) => diff({ t: { partitions: 2 } }, cluster('abc', topics, { reassignments: DENIED }));
    expect((await grow({ t: [[1]] })).findings).toEqual([]);
    expect((await grow(moving)).findings).toEqual([expect.stringMatching(/^error unauthorized/)]);
  });

  const recorded = (partitions, broker) => ({
    'leader.replication.throttled.replicas': writeRecord(
      { partitions, rates: ['1'], earlierRates: new Map([[broker, null]]), earlierList: null },
      [],
    ),
  });

  test("kplan's own is a change to finish, and can be redirected", async () => {
    const state = cluster('abc', moving, { reassignments, overrides: recorded([0], 1) });
    expect(await diff({ t: { placement: { assignment: [[1, 2]] } } }, state)).toEqual({
      fields: { move: 'unfinished > null', 'replicas.0': '2,3 > 1,2' },
      findings: [],
    });
  });

  test('cannot be sent back once a new replica is in sync and an old one is not', async () => {
    const state = cluster(
      'abc',
      { t: [{ leader: 3, replicas: [2, 3, 1], isr: [3, 2] }] },
      { reassignments, overrides: recorded([0], 1) },
    );
    expect((await diff({ t: { placement: { assignment: [[1, 2]] } } }, state)).findings).toEqual([
      expect.stringMatching(/^error reassignment: Partition 0 is still being reassigned/),
    ]);
  });

  test('a rate left on a broker that is down waits for its return', async () => {
    const fieldsWith = async (down) =>
      (await diff({ t: {} }, cluster('abc', { t: [[1]] }, { down, overrides: recorded([], 3) }))).fields;
    expect(await fieldsWith([3])).toEqual({});
    expect(await fieldsWith([])).toEqual({ move: 'unfinished > null' });
  });
});

test('--keep-drift keeps or applies all of a factor change, whichever brokers the older files would pick', () => {
  const change = (factor, ...targets) => ({
    kind: 'topic',
    name: 't',
    action: 'update',
    fields: [
      { path: 'replicationFactor', before: '1', after: factor },
      ...targets.map((after, index) => ({ path: `replicas.${index}`, before: '1', after })),
    ],
  });
  const left = (base) => withoutDrift(KINDS, markCauses(KINDS, [change('2', '1,2', '1,3')], [base])).changes;
  expect(left(change('2', '1,2', '1,2'))).toEqual([]);
  expect(left(change('3', '1,2,3', '1,3,2'))[0].fields).toHaveLength(3);
});

test('a higher minimum is refused where too few replicas are in sync until a move ends', async () => {
  const desired = await declare({ t: { replicationFactor: 4, config: { 'min.insync.replicas': 2 } } });
  const lagging = { t: [{ leader: 1, replicas: [1, 2], isr: [1] }] };
  const before = cluster('abcd', lagging, { overrides: { 'min.insync.replicas': '1' } });
  const { changes } = topicKind.diff(desired, before, OPTIONS);
  const { findings } = await assess({ kinds: KINDS, desired, before, changes }, { now: 0 });
  expect(findings.find(({ code }) => code === 'availability').message).toContain(
    'stops acks=all writes to 1 partition',
  );
});

test('the cost counts each copy, and times the busiest broker', async () => {
  const before = cluster('abc', { t: [[1], [2]] });
  const { changes } = topicKind.diff(await declare({ t: { replicationFactor: 3 } }), before, OPTIONS);
  const after = { ...before, ...topicKind.project(before, changes) };
  const gib = 1024 ** 3;
  const sizes = new Map([
    [
      't',
      new Map([
        [1, new Map([[0, 3 * gib]])],
        [2, new Map([[1, gib]])],
      ]),
    ],
  ]);
  const moves = movesOf(before, changes);
  expect(moveCost(moves, known(sizes), gib / 100, layoutLines(before, after, moves))).toMatchObject({
    message: '2 partitions move, with 8.0 GiB to copy to 4 new replicas',
    details: [
      'That takes about 10 minutes at a throttle of 10.2 MiB/s for each broker',
      'Broker 1 (a): replicas 1 -> 2, preferred leaders 1',
      'Broker 2 (b): replicas 1 -> 2, preferred leaders 1',
      'Broker 3 (c): replicas 0 -> 2, preferred leaders 0',
    ],
    impact: { bytes: 8 * gib },
  });
  const unmeasured = moveCost(moves, DENIED, gib, []);
  expect(unmeasured.message).toContain('of unknown size: this principal lacks Describe');
  expect(unmeasured.impact).toBeUndefined();
});
