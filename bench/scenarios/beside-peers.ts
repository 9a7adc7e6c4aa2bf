import assert from 'node:assert/strict';
import { DEFAULT_KAFKA_VERSION, mavenJars } from '../../src/sandbox/jars.ts';
import { findJava } from '../../src/sandbox/java.ts';
import { writeFiles } from '../../test/support/files.ts';
import type { Bed } from '../bed.ts';
import { CONFIG, estate, namesOf, sample, type Topic, topicsIn } from '../estate.ts';
import type { Entry, Timing } from '../race.ts';
import { atMost, type Context, digits, faster, type Scenario } from '../scenario.ts';
import type { Job, Tool } from '../tools.ts';

export const DESCRIBE = 'kafka-topics';
const KEY = 'max.message.bytes';
const PEER = 'the fastest peer';

interface Task {
  job: Job;
  topics: Topic[];
  existing: Topic[];
  check: (output: string, tool: Tool) => unknown;
  reset?: () => Promise<void>;
}

function entries({ tools, folder }: Context, { bootstrap }: Bed, task: Task): Entry[] {
  return tools.flatMap((tool) => {
    const argv = tool.commands[task.job] ?? (task.job === 'drift' ? tool.commands.plan : undefined);
    if (!argv) return [];
    const files = tool.files(task.topics, bootstrap, task.existing);
    const cwd = folder(files);
    return {
      label: tool.name,
      argv,
      cwd,
      env: tool.env?.(bootstrap),
      spareRuns: tool === tools[0] ? 0 : 2,
      status: task.job === 'drift' ? tool.driftStatus : 0,
      before: task.reset && (() => task.reset?.().then(() => writeFiles(cwd, files))),
      check: (output: string) => task.check(output, tool),
    };
  });
}

const sameTopics = (found: string[], topics: Topic[]) => assert.deepEqual(found.sort(), namesOf(topics).sort());

/** Kafka's own tool, with the JVM settings of kafka-run-class.sh. It reads the estate and compares it with nothing. */
async function describeEntry({ folder, count }: Context, { bootstrap }: Bed): Promise<Entry> {
  const { classpath } = await mavenJars(process.env, 'kafka-tools', DEFAULT_KAFKA_VERSION);
  const java = [
    await findJava(process.env),
    '-Xmx256M',
    '-XX:+UseG1GC',
    '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  ];
  return {
    label: DESCRIBE,
    argv: [
      ...java,
      '-cp',
      classpath,
      'org.apache.kafka.tools.TopicCommand',
      '--bootstrap-server',
      bootstrap,
      '--describe',
    ],
    cwd: folder(),
    check: (output) => sameTopics(topicsIn(output), estate(count)),
  };
}

function judge([ours, ...others]: Timing[], timesPeer: number, timesDescribe = 0) {
  const peers = others.filter(({ label }) => label !== DESCRIBE);
  const describe = others.filter(({ label }) => label === DESCRIBE);
  return [...faster(timesPeer, ours, peers, PEER), ...faster(timesDescribe, ours, describe, "Kafka's own tool")];
}

function judgePlan(timings: Timing[], { size }: Context) {
  const [ours] = timings;
  return [...judge(timings, size === 'small' ? 3 : 4, 3), atMost('Memory', Number(ours.megabytes), 250, ' MB', [ours])];
}

async function expectValue(bed: Bed, topics: Topic[]) {
  await bed.settle();
  const values = await bed.kafka.topicValues(namesOf(topics), KEY);
  assert.deepEqual(new Set(values), new Set([topics[0].config[KEY]]));
}

const plan: Scenario = {
  sizes: ['small', 'medium', 'large'],
  async run(context) {
    const bed = await context.bed();
    const topics = estate(context.count);
    const check = (output: string, tool: Tool) => sameTopics(tool.changed(output), []);
    const planners = entries(context, bed, { job: 'plan', topics, existing: topics, check });
    const timings = await context.race([...planners, await describeEntry(context, bed)]);
    return { title: `No-change plan, ${digits(context.count)} topics`, timings, verdicts: judgePlan(timings, context) };
  },
};

/** Runs `measure` while one topic in a hundred differs from the estate. */
export async function withDrift<T>(bed: Bed, topics: Topic[], measure: (drifted: Topic[]) => Promise<T>) {
  const drifted = sample(topics);
  await bed.alter(namesOf(drifted), { [KEY]: '1500000' });
  return measure(drifted).finally(() => bed.alter(namesOf(drifted), CONFIG));
}

const drift: Scenario = {
  sizes: ['small', 'medium', 'large'],
  async run(context) {
    const bed = await context.bed();
    const topics = estate(context.count);
    const timings = await withDrift(bed, topics, (drifted) => {
      const check = (output: string, tool: Tool) => sameTopics(tool.changed(output), drifted);
      return context.race(entries(context, bed, { job: 'drift', topics, existing: topics, check }));
    });
    return { title: `Drift in 1% of ${digits(context.count)} topics`, timings, verdicts: judgePlan(timings, context) };
  },
};

const alter: Scenario = {
  sizes: ['medium'],
  async run(context) {
    const bed = await context.bed();
    const existing = estate(context.count);
    const topics = estate(context.count, { [KEY]: '4194304' });
    const reset = () => bed.alter(namesOf(topics), { [KEY]: CONFIG[KEY] });
    const check = () => expectValue(bed, topics);
    const timings = await context.race(entries(context, bed, { job: 'apply', topics, existing, reset, check }));
    await reset();
    return { title: `Alter ${digits(context.count)} topics`, timings, verdicts: judge(timings, 4) };
  },
};

const create: Scenario = {
  sizes: ['medium'],
  async run(context) {
    // Otherwise the files of one run would be removed a minute later, in the middle of another.
    const bed = await context.privateBed({ 'log.segment.delete.delay.ms': '86400000' });
    const topics = estate(context.count);
    const reset = async () => {
      await bed.settle();
      await bed.kafka.deleteTopics(topicsIn((await bed.kafka.listTopics()).join()));
      await bed.settle();
    };
    const check = () => expectValue(bed, topics);
    await bed.create(topics);
    const timings = await context.race(entries(context, bed, { job: 'apply', topics, existing: [], reset, check }));
    return { title: `Create ${digits(context.count)} topics`, timings, verdicts: judge(timings, 2) };
  },
};

const importAll: Scenario = {
  sizes: ['large'],
  async run(context) {
    const bed = await context.bed();
    const check = (output: string) => sameTopics(topicsIn(output), estate(context.count));
    const exporters = entries(context, bed, { job: 'export', topics: [], existing: [], check });
    const timings = await context.race([...exporters, await describeEntry(context, bed)]);
    return { title: `Import ${digits(context.count)} topics`, timings, verdicts: judge(timings, 3, 2) };
  },
};

export const BESIDE_PEERS = { plan, drift, alter, create, import: importAll };
