import assert from 'node:assert/strict';
import { chunks, estate, sample, type Topic, topicsIn } from '../estate.ts';
import { gitopsState } from '../peers.ts';
import { atMost, digits, kplanEntry, ONE_RUN, prints, type Scenario, shown } from '../scenario.ts';
import { declare, kplan, yaml } from '../tools.ts';

export const VALID = prints(/valid/i);

/** The estate with a longer retention on one topic in a hundred. No two edits are alike, so none fold. */
export function edited(topics: Topic[]) {
  const chosen = new Set(sample(topics));
  return topics.map((topic) =>
    chosen.has(topic)
      ? { ...topic, config: { ...topic.config, 'retention.ms': `${topic.config['retention.ms']}0` } }
      : topic,
  );
}

export const changes = (count: number) => (output: string) => assert.equal(kplan.changed(output).length, count);

export const lists = (count: number) => (output: string) => assert.equal(topicsIn(output).length, count);

const scaling: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race }) {
    const entries = [count, count * 10].flatMap((size) => {
      const topics = estate(size);
      const cwd = folder({ 'old.yaml': yaml(declare(topics)), 'kafka.yaml': yaml(declare(edited(topics))) });
      return [
        kplanEntry(`validate, ${digits(size)}`, cwd, ['validate'], { check: VALID }),
        kplanEntry(`diff, ${digits(size)}`, cwd, ['diff', 'old.yaml'], { check: changes(sample(topics).length) }),
      ];
    });
    const timings = await race(entries, ONE_RUN);
    const verdicts = ['validate', 'diff'].flatMap((command, index) => {
      const [few, many] = [timings[index], timings[index + 2]];
      return [
        atMost(`Growth of ${command}`, many.ms / few.ms, 12, 'x', [few, many]),
        atMost(`Memory growth of ${command}`, Number(many.megabytes) / Number(few.megabytes), 12, 'x', [few, many]),
      ];
    });
    verdicts.unshift(atMost('Memory of validate', Number(timings[2].megabytes), 400, ' MB', [timings[2]]));
    const brief = `validate ${shown(timings[2])}; diff ${shown(timings[3])}`;
    return { title: `${digits(count * 10)} topics`, timings, brief, verdicts };
  },
};

const convert: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race }) {
    const topics = estate(count);
    const strimzi = topics.map(({ name, partitions, replicationFactor, config }) =>
      yaml({
        apiVersion: 'kafka.strimzi.io/v1',
        kind: 'KafkaTopic',
        metadata: { name },
        spec: { partitions, replicas: replicationFactor, config },
      }),
    );
    const cwd = folder({ 'Strimzi.yaml': strimzi.join('---\n'), 'kafka-gitops.yaml': gitopsState(topics) });
    const from = (tool: string) => kplanEntry(tool, cwd, ['convert', `${tool}.yaml`], { check: lists(count) });
    return {
      title: `Convert ${digits(count)} topics`,
      timings: await race([from('Strimzi'), from('kafka-gitops')], ONE_RUN),
    };
  },
};

const TEAMS = 100;

const fences: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race }) {
    const shares = chunks(estate(count), Math.ceil(count / TEAMS));
    const files = shares.map((topics, index) => {
      const own = topics.map((topic) => ({ ...topic, name: `unit${index}.${topic.name}` }));
      return [`kafka/teams/unit${index}/topics.yaml`, yaml(declare(own))];
    });
    const teams = shares.map((_, index) => [
      `unit${index}`,
      { folder: `teams/unit${index}`, owns: { topics: [`unit${index}.*`] } },
    ]);
    const entry = (label: string, policy: object) =>
      kplanEntry(label, folder({ ...Object.fromEntries(files), 'kafka/policy.yaml': yaml({ policy }) }), ['validate'], {
        check: VALID,
      });
    const timings = await race([entry('unfenced', {}), entry('fenced', { teams: Object.fromEntries(teams) })]);
    const verdicts = [atMost('Ratio', timings[1].ms / timings[0].ms, 1.2, 'x', timings)];
    return { title: `Validate ${digits(count)} topics, ${TEAMS} teams`, timings, verdicts };
  },
};

export const OFFLINE = { scaling, convert, fences };
