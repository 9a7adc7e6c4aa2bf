import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { known } from '../../src/core/known.ts';
import { adoptDrift } from '../../src/project/adopt.ts';
import { writeRecord } from '../../src/resources/topic/replicas/move-record.ts';
import { existingTopic } from '../../src/resources/topic/state.ts';
import { adopt, clusterLike, driftIn } from '../support/adoption.ts';
import { tempFolder } from '../support/commands.ts';

/** Adopts from a cluster where a stopped kapply has left one of two partitions with a second replica. */
async function adoptInMidMove(text: string) {
  const state = await clusterLike('topics: {a: {partitions: 2, replicationFactor: 1}}');
  const record = { partitions: [0], rates: ['1'], earlierRates: new Map(), earlierList: null };
  const overrides = new Map([
    ['flush.ms', '2000'],
    ['leader.replication.throttled.replicas', writeRecord(record, [])],
  ]);
  const partitions = [[1, 2], [2]].map((replicas) => ({ leader: replicas[0], replicas, isr: replicas }));
  const topics = new Map([['a', known({ ...existingTopic(state, 'a'), partitions, overrides: known(overrides) })]]);
  const brokers = [1, 2].map((id) => ({ id, host: 'localhost', port: 9092 }));
  const cluster = known({ id: 'id', address: 'localhost:9092', brokers });
  const cwd = tempFolder({ 'kafka.yaml': text });
  const [{ findings }] = await adoptDrift([
    await driftIn(cwd, { ...state, topics, cluster, reassignments: known([]), fencedBrokers: known([]) }),
  ]);
  return { text: readFileSync(join(cwd, 'kafka.yaml'), 'utf8'), left: findings.map(({ message }) => message) };
}

const UNFINISHED = [expect.stringContaining('an earlier kapply stopped during a move')];

it('adopts the config of a topic with an unfinished move, but not its replica count', async () => {
  const file = (flush: string) => `topics: {a: {replicationFactor: 2, config: {flush.ms: ${flush}}}}`;
  expect(await adoptInMidMove(file('1s'))).toEqual({ text: file('2s'), left: UNFINISHED });
});

it('declares a topic with an unfinished move, and leaves its replica count open', async () => {
  const manage = 'manage: {topics: ["*"]}\n';
  expect(await adoptInMidMove(manage)).toEqual({
    text: `${manage}topics:\n  a:\n    partitions: 2\n    config:\n      flush.ms: 2s\n`,
    left: UNFINISHED,
  });
});

it('adopts the other fields of a topic when one would put the files in error', async () => {
  const file = (flush: string) =>
    `topics: {a: {partitions: 1, placement: {assignment: [[1]]}, config: {flush.ms: ${flush}}}}`;
  expect(await adopt(file('1s'), 'topics: {a: {partitions: 2, config: {flush.ms: 2s}}}')).toMatchObject({
    text: file('2s'),
    left: [expect.stringContaining('Did not adopt partitions')],
  });
});

it('adopts nothing into the folder of a team that does not own it', async () => {
  const cwd = tempFolder({
    'a/a.yaml': 'topics: {a.one: {partitions: 1}}\nprincipals: {User:a-app: {produces: [a.one]}}\n',
    'z.yaml': `manage: {topics: ["*"], principals: ["User:*"]}
policy: {teams: {a: {folder: a, owns: {topics: [a.*], principals: [User:a-*]}}}}\n`,
  });
  const live = await clusterLike(`topics: {a.one: {partitions: 1}, a.two: {partitions: 1}, stray: {partitions: 1}}
principals: {User:a-app: {produces: [a.one, stray]}, User:other: {produces: [stray]}}`);
  const [{ findings }] = await adoptDrift([await driftIn(cwd, live)]);
  const [team, platform] = ['a/a.yaml', 'z.yaml'].map((file) => readFileSync(join(cwd, file), 'utf8'));
  expect([findings, (await driftIn(cwd, live)).plan.changes]).toEqual([[], []]);
  expect([team.includes('a.two'), team.includes('stray'), platform.includes('a.two')]).toEqual([true, false, false]);
});

describe('from several clusters', () => {
  const CLUSTERS = 'clusters: {dev: {vars: {env: dev}}, prod: {vars: {env: prod}}}\n';

  async function adoptBoth(text: string, dev: string, prod: string, clusters = CLUSTERS) {
    const cwd = tempFolder({ 'kafka.yaml': clusters + text });
    const drifts = async () => [
      await driftIn(cwd, await clusterLike(dev), 'dev'),
      await driftIn(cwd, await clusterLike(prod), 'prod'),
    ];
    const plans = await adoptDrift(await drifts());
    const written = readFileSync(join(cwd, 'kafka.yaml'), 'utf8');
    expect(plans.flatMap(({ findings }) => findings)).toEqual([]);
    expect((await drifts()).flatMap(({ plan }) => plan.changes)).toEqual([]);
    expect(plans[0].patch).not.toBe('');
    return parse(written.slice(clusters.length));
  }

  const topic = (name: string, flush: string, segment: string) =>
    `topics: {"${name}": {config: {flush.ms: ${flush}, segment.ms: ${segment}}}}`;

  it('writes once what all agree on, and the rest as overrides', async () => {
    const live = [topic('dev.a', '2s', '2h'), topic('prod.a', '2s', '3h')] as const;
    expect((await adoptBoth(topic('${env}.a', '1s', '1h'), ...live)).topics['${env}.a']).toEqual({
      config: { 'flush.ms': '2s', 'segment.ms': '1h' },
      overrides: { dev: { config: { 'segment.ms': '2h' } }, prod: { config: { 'segment.ms': '3h' } } },
    });
  });

  it('changes nothing for a cluster that was not asked', async () => {
    const live = topic('a', '2s', '1h');
    const { topics } = await adoptBoth(topic('a', '1s', '1h'), live, live, 'clusters: {dev: , prod: , stage: }\n');
    expect(topics.a.config['flush.ms']).toBe('1s');
  });

  it.each([
    [CLUSTERS, {}],
    ['clusters: {dev: , prod: , stage: }\n', { only: ['dev', 'prod'] }],
  ])('declares a new topic once, for the clusters that have it: %s', async (clusters, only) => {
    const live = (partitions: number) => `topics: {a: {partitions: ${partitions}, config: {flush.ms: 1s}}}`;
    expect((await adoptBoth('manage: {topics: ["*"]}\n', live(2), live(6), clusters)).topics).toEqual({
      a: { ...only, partitions: 2, config: { 'flush.ms': '1s' }, overrides: { prod: { partitions: 6 } } },
    });
  });

  it('removes a grant that all have lost, and adds one that all have gained', async () => {
    const grants = (topics: string) => `principals: {"User:a": {produces: [${topics}]}}`;
    const { principals } = await adoptBoth(grants('x, y'), grants('x, z'), grants('x, z'));
    expect(principals).toEqual({ 'User:a': { produces: ['x', 'z'] } });
  });
});
