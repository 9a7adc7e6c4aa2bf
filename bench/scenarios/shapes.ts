import { byName, chunks, estate } from '../estate.ts';
import { atMost, digits, kplanEntry, prints, type Scenario } from '../scenario.ts';
import { declare, yaml } from '../tools.ts';
import { VALID } from './offline.ts';

const shapes: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race, bed }) {
    const { bootstrap } = await bed();
    const topics = estate(count);
    const profiles: Record<string, object> = { default: { replicationFactor: 3 } };
    const profiled = byName(topics, ({ partitions, config: { 'retention.ms': retention, ...others } }) => {
      const names = Object.entries(others).map(([key, value]) => {
        profiles[`${key}-${value}`] = { config: { [key]: value } };
        return `${key}-${value}`;
      });
      return { partitions, config: { 'retention.ms': retention }, ...(names.length > 0 && { profile: names }) };
    });
    const layouts = {
      'a file each': Object.fromEntries(topics.map((topic) => [`kafka/${topic.name}.yaml`, yaml(declare([topic]))])),
      profiles: { 'kafka.yaml': yaml({ profiles, topics: profiled }) },
      'ten declared': { 'kafka.yaml': yaml(declare(topics.slice(-10))) },
    };
    const entries = Object.entries(layouts).map(([label, files]) =>
      kplanEntry(label, folder(files), ['-b', bootstrap]),
    );
    return { title: `Other layouts, ${digits(count)} topics`, timings: await race(entries, { runs: 1 }) };
  },
};

const RULES = {
  replicated: 'topic.replicationFactor >= 1',
  partitions: 'topic.partitions <= 48',
  owned: 'topic.owner != ""',
  retention: 'topic.config["retention.ms"] <= 2592000000',
  prefix: 'topic.name.startsWith(topic.owner + ".")',
};

const policy: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race, bed }) {
    const { bootstrap } = await bed();
    const teams = chunks(estate(count), 5).map((topics, team) => [
      `kafka/team${team}.yaml`,
      yaml({ topics: byName(topics, ({ name: _, ...settings }) => ({ owner: `team${team}`, ...settings })) }),
    ]);
    const platform = yaml({
      clusters: Object.fromEntries(['dev', 'test', 'prod'].map((env) => [env, { bootstrap, vars: { env } }])),
      policy: { rules: Object.entries(RULES).map(([name, assert]) => ({ name, assert, message: `Breaks ${name}` })) },
    });
    const cwd = folder({ 'kafka/platform.yaml': platform, ...Object.fromEntries(teams) });
    const timings = await race([
      kplanEntry('plan', cwd, ['-c', 'prod']),
      kplanEntry('validate', cwd, ['validate'], { check: VALID }),
    ]);
    const [plan, validate] = timings;
    return {
      title: `${digits(count)} topics, three clusters, five rules`,
      timings,
      verdicts: [atMost('Validate', validate.ms, 1.5 * plan.ms + 1000, ' ms', timings)],
    };
  },
};

const acls: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race, bed, privateBed }) {
    const { bootstrap } = await bed();
    const guarded = await privateBed();
    const topics = estate(count);
    const teams = chunks(topics, 10).map((own, team) => ({ principal: `User:team${team}`, own }));
    const bindings = teams.flatMap(({ principal, own }) =>
      own.flatMap(({ name }) =>
        ['READ', 'WRITE'].map((operation) => ({ principal, operation, resourceType: 'TOPIC', name })),
      ),
    );
    await guarded.grant(bindings);
    await guarded.settle();
    const principals = Object.fromEntries(
      teams.map(({ principal, own }) => [
        principal,
        { acls: own.map(({ name }) => ({ allow: ['Read', 'Write'], topic: name })) },
      ]),
    );
    const cwd = folder({ 'acls.yaml': yaml({ principals }), 'topics.yaml': yaml(declare(topics)) });
    const timings = await race([
      kplanEntry(`${digits(count)} topics`, cwd, ['-b', bootstrap, 'topics.yaml']),
      kplanEntry(`${digits(bindings.length)} ACLs`, cwd, ['-b', guarded.bootstrap, 'acls.yaml']),
    ]);
    const verdicts = [atMost('Ratio', timings[1].ms / timings[0].ms, 1, 'x', timings)];
    return { title: 'Plan ACLs', timings, verdicts };
  },
};

/** New brokers spend their first requests, and both cores, on compiling the code that lists partitions and sizes logs. */
const BROKER_WARM_UPS = 30;

/** Twice `count` partitions, on two of the three brokers. */
const rebalance: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race, privateBed }) {
    const bed = await privateBed();
    const topics = estate(count, { 'min.insync.replicas': '1' }).map((topic) => ({
      ...topic,
      partitions: 2,
      replicationFactor: 1,
    }));
    await bed.create(topics.map((topic) => ({ ...topic, assignment: [[1], [2]] })));
    const cwd = folder({ 'kafka.yaml': yaml(declare(topics)) });
    const entries = [
      kplanEntry('no-change plan', cwd, ['-b', bed.bootstrap]),
      kplanEntry('--rebalance', cwd, ['-b', bed.bootstrap, '--rebalance'], { check: prints(/0 to add, [1-9]/) }),
    ];
    const timings = await race(entries, { warmUps: BROKER_WARM_UPS });
    return {
      title: `${digits(2 * count)} partitions in ${digits(count)} topics, a third to move`,
      timings,
      verdicts: [atMost('Ratio', timings[1].ms / timings[0].ms, 2, 'x', timings)],
    };
  },
};

export const SHAPES = { shapes, policy, acls, rebalance };
