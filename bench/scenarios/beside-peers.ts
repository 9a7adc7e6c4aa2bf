import assert from 'node:assert/strict';
import { DEFAULT_KAFKA_VERSION, mavenJars } from '../../src/sandbox/jars.ts';
import { findJava } from '../../src/sandbox/java.ts';
import { writeFiles } from '../../test/support/files.ts';
import type { Bed } from '../bed.ts';
import { DAY_MS, estate, namesOf, sample, type Topic, topicsIn } from '../estate.ts';
import type { Command, Entry, Timing } from '../race.ts';
import { atMost, type Context, digits, faster, type Scenario } from '../scenario.ts';
import { type Job, kplan, type Tool, yardstick } from '../tools.ts';

const DESCRIBE = 'kafka-topics';
const KEY = 'max.message.bytes';
const DRIFTING_KEY = 'retention.ms';
/** Shorter than any in the estate, so that putting it right loses nothing. */
const DRIFTED_MS = 2.5 * DAY_MS;
const PLAN_TARGETS = { small: 4, medium: 5, large: 5 };
const LEAST_APPLIES = 3;

/** Commands of peers that went over the limit. Their later cases are no smaller, so they sit those out. */
const tooSlow = new Set<string>();

interface Task {
  job: Job;
  topics: Topic[];
  existing: Topic[];
  check: (output: string, tool: Tool) => unknown;
  reset?: () => Promise<void>;
  /** For kplan's releases, whose figures every verdict rests on. */
  leastRuns?: number;
}

function entries({ tools, folder }: Context, { bootstrap }: Bed, task: Task): (Entry & Command)[] {
  return tools.flatMap((tool) => {
    const argv = tool.commands[task.job] ?? (task.job === 'drift' ? tool.commands.plan : undefined);
    if (!argv || tooSlow.has(argv.join(' '))) return [];
    const files = tool.files(task.topics, bootstrap, task.existing);
    const cwd = folder(files);
    return {
      label: tool.name,
      argv,
      cwd,
      env: tool.env?.(bootstrap),
      spareRuns: tool.ours ? 0 : 2,
      leastRuns: tool.ours ? (task.leastRuns ?? Infinity) : 1,
      status: task.job === 'drift' ? tool.driftStatus : 0,
      before: task.reset && (() => task.reset?.().then(() => writeFiles(cwd, files))),
      check: (output: string) => {
        if (tool.aclChange && task.job !== 'apply') assert.doesNotMatch(output, tool.aclChange);
        return task.check(output, tool);
      },
    };
  });
}

async function compete({ race, tools }: Context, entries: (Entry & Command)[]) {
  const timings = await race(entries);
  for (const [index, { label, outcome }] of timings.entries()) {
    const isOurs = tools.some(({ name, ours }) => ours && name === label);
    if (outcome === 'over' && !isOurs) tooSlow.add(entries[index].argv.join(' '));
  }
  return timings;
}

const sameTopics = (found: string[], topics: Topic[]) => assert.deepEqual(found.sort(), namesOf(topics).sort());

/** Kafka's own tool, with the JVM settings of kafka-run-class.sh. It reads the estate and compares it with nothing. */
async function describeEntry({ folder, count }: Context, { bootstrap }: Bed): Promise<Entry & Command> {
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

function besideLastRelease([ours, ...others]: Timing[]) {
  return others
    .filter(({ label }) => label === yardstick?.name)
    .map((last) => atMost('Against the last release', ours.ms / last.ms, 1.1, 'x', [ours, last]));
}

export const peersAmong = ([_ours, ...others]: Timing[]) =>
  others.filter(({ label }) => label !== DESCRIBE && label !== yardstick?.name);

function judge(timings: Timing[], timesPeer: number) {
  return [...faster(timesPeer, timings[0], peersAmong(timings)), ...besideLastRelease(timings)];
}

function judgePlan(timings: Timing[], { size }: Context) {
  const [ours] = timings;
  const memory = size === 'large' ? [atMost('Memory', Number(ours.megabytes), 200, ' MB', [ours])] : [];
  return [...judge(timings, PLAN_TARGETS[size]), ...memory];
}

async function setAndSettle(bed: Bed, topics: Topic[], key: string) {
  await bed.set(topics, key);
  await bed.settle();
}

async function expectValue(bed: Bed, topics: Topic[], key = KEY) {
  await bed.settle();
  const values = await bed.kafka.topicValues(namesOf(topics), key);
  assert.deepEqual(values.sort(), topics.map(({ config }) => config[key]).sort());
}

const plan: Scenario = {
  sizes: ['small', 'medium', 'large'],
  async run(context) {
    const bed = await context.bed();
    const topics = estate(context.count);
    const check = (output: string, tool: Tool) => sameTopics(tool.changed(output), []);
    const planners = entries(context, bed, { job: 'plan', topics, existing: topics, check });
    const timings = await compete(context, [...planners, await describeEntry(context, bed)]);
    return { title: `No-change plan, ${digits(context.count)} topics`, timings, verdicts: judgePlan(timings, context) };
  },
};

/** Runs `measure` while one topic in a hundred differs from the estate. */
export async function withDrift<T>(bed: Bed, topics: Topic[], measure: (drifted: Topic[]) => Promise<T>) {
  const drifted = sample(topics);
  const changed = drifted.map((topic, index) => ({ ...topic, config: { [DRIFTING_KEY]: String(DRIFTED_MS + index) } }));
  await setAndSettle(bed, changed, DRIFTING_KEY);
  return measure(drifted).finally(() => setAndSettle(bed, drifted, DRIFTING_KEY));
}

const drift: Scenario = {
  sizes: ['small', 'medium', 'large'],
  async run(context) {
    const bed = await context.bed();
    const topics = estate(context.count);
    const timings = await withDrift(bed, topics, (drifted) => {
      const check = (output: string, tool: Tool) => sameTopics(tool.changed(output), drifted);
      return compete(context, entries(context, bed, { job: 'drift', topics, existing: topics, check }));
    });
    return { title: `1% drift, ${digits(context.count)} topics`, timings, verdicts: judgePlan(timings, context) };
  },
};

const alter: Scenario = {
  sizes: ['medium'],
  async run(context) {
    const bed = await context.bed();
    const existing = estate(context.count);
    const topics = estate(context.count, { [KEY]: '4194304' });
    const reset = () => setAndSettle(bed, existing, KEY);
    const check = () => expectValue(bed, topics);
    const timings = await compete(
      context,
      entries(context, bed, { job: 'apply', topics, existing, reset, check, leastRuns: LEAST_APPLIES }),
    );
    await reset();
    return { title: `Alter ${digits(context.count)} topics`, timings, verdicts: judge(timings, 6) };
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
    const check = () => expectValue(bed, topics, DRIFTING_KEY);
    await bed.grow(context.count);
    const timings = await compete(
      context,
      entries(context, bed, { job: 'apply', topics, existing: [], reset, check, leastRuns: LEAST_APPLIES }),
    );
    return { title: `Create ${digits(context.count)} topics`, timings, verdicts: judge(timings, 4) };
  },
};

const importAll: Scenario = {
  sizes: ['large'],
  async run(context) {
    const bed = await context.bed();
    const check = (output: string) => sameTopics(topicsIn(output), estate(context.count));
    const exporters = entries(context, bed, { job: 'export', topics: [], existing: [], check });
    const timings = await compete(context, exporters);
    return { title: `Import ${digits(context.count)} topics`, timings, verdicts: judge(timings, 3) };
  },
};

/** The brokers take longer over this than the limit that suits other cases. */
const LONGER_LIMIT = 18;

/** Putting the estate back would take as long as a run, so each run raises the value again, and this case comes last. */
const alterAll: Scenario = {
  sizes: ['large'],
  async run({ count, folder, race, limitMs, ...context }) {
    const bed = await context.bed();
    let topics: Topic[] = [];
    let value = 4_194_304;
    const raise = () => {
      topics = estate(count, { [KEY]: String(++value) });
    };
    const check = () => expectValue(bed, topics);
    const cwd = folder();
    const before = () => {
      raise();
      writeFiles(cwd, kplan.files(topics, bed.bootstrap, []));
    };
    const env = kplan.env?.(bed.bootstrap);
    const applier = { label: kplan.name, argv: kplan.commands.apply ?? [], cwd, env, before, check };
    const perform = () => bed.set(topics, KEY).then(() => bed.catchUp());
    const unpolled = { label: 'unpolled brokers', before: raise, perform, check };
    const timings = await race([applier, unpolled], { limitMs: LONGER_LIMIT * limitMs });
    const verdicts = [atMost('Ratio', timings[0].ms / timings[1].ms, 1.25, 'x', timings)];
    return { title: `Alter ${digits(count)} topics`, timings, verdicts };
  },
};

export const ALTER_ALL = { 'alter-all': alterAll };
export const BESIDE_PEERS = { plan, drift, alter, create, import: importAll };
