// Files that are wide in one dimension each, at a usual size and at ten times that. Nothing here needs a cluster.
import { type Files, writeFiles } from '../../test/support/files.ts';
import { atMost, commit, digits, kplanEntry, prints, range, type Scenario } from '../scenario.ts';
import { yaml } from '../tools.ts';

const UNTIL = new Date(Date.now() + 5 * 86_400_000).toISOString().slice(0, 10);
const CLUSTERS = { prod: { bootstrap: 'kafka.invalid:9092' } };
const SCHEMA = JSON.stringify({ type: 'record', name: 'Event', fields: [{ name: 'id', type: 'long' }] });

type Make<T> = (unit: string, index: number) => T;
const list = <T>(count: number, make: Make<T>) => Array.from({ length: count }, (_, at) => make(`u${at}`, at));
const map = <T>(count: number, make: Make<[string, T]>) => Object.fromEntries(list(count, make));
const topics = (count: number, make: Make<object> = () => ({})) =>
  map(count, (unit, index) => [`${unit}.events`, { partitions: 1, ...make(unit, index) }]);
const file = (document: object): Files => ({ 'kafka/kafka.yaml': yaml({ clusters: CLUSTERS, ...document }) });

const teams = (count: number): Files => ({
  ...file({ policy: { teams: map(count, (unit) => [unit, { folder: unit, owns: { topics: [`${unit}.*`] } }]) } }),
  ...map(count, (unit) => [`kafka/${unit}/topics.yaml`, yaml({ topics: { [`${unit}.events`]: { partitions: 1 } } })]),
});

const principals = (count: number) =>
  file({
    topics: topics(count, (unit) => ({ owner: unit.slice(0, 3), producers: [`User:${unit}`] })),
    principals: map(count, (unit) => [`User:${unit}`, { consumes: [`${unit}.*`], groups: [unit] }]),
  });

const WIDTHS: Record<string, (count: number) => Files> = {
  patterns: (count) => file({ topics: topics(count), manage: { topics: list(count, (unit) => `${unit}.*`) } }),
  profiles: (count) =>
    file({
      profiles: map(count, (unit) => [unit, { labels: { [unit]: 'yes' } }]),
      topics: topics(count, (unit) => ({ profile: unit })),
    }),
  teams,
  consents: (count) =>
    file({
      allow: list(count, (unit) => ({
        loss: 'data-loss',
        change: 'retention.ms=30d..7d',
        resources: [`${unit}.*`],
        clusters: ['prod'],
        until: UNTIL,
      })),
    }),
  rules: (count) =>
    file({
      topics: topics(count),
      policy: { rules: list(count, (name) => ({ name, match: [`${name}.*`], assert: 'topic.partitions < 9' })) },
    }),
  principals,
  groups: (count) =>
    file({
      topics: topics(count),
      groups: map(count, (unit) => [unit, { start: { [`${unit}.events`]: 'earliest' } }]),
    }),
  connectors: (count) =>
    file({
      clusters: { prod: { ...CLUSTERS.prod, connect: { main: { url: 'https://connect.invalid' } } } },
      topics: topics(count),
      connectors: map(count, (unit) => [unit, { class: 'FileStreamSinkConnector', topics: [`${unit}.events`] }]),
    }),
  subjects: (count) => ({
    ...file({
      clusters: { prod: { ...CLUSTERS.prod, registry: { url: 'https://registry.invalid' } } },
      topics: topics(count, () => ({ schema: 'event.avsc' })),
    }),
    'kafka/event.avsc': SCHEMA,
  }),
  // Each cluster resolves all the files, so these are fewer, with few topics.
  clusters: (count) =>
    file({
      clusters: map(count / 10, (unit, index) => [unit, { ...CLUSTERS.prod, after: index ? [`u${index - 1}`] : [] }]),
      topics: topics(20, () => ({ only: ['u*'], overrides: { 'u1*': { partitions: 2 } } })),
    }),
};

/** A plan in which each topic loses records by another cut, so that each needs an entry of its own. */
export const blockedPlan = (names: string[], address: string) => ({
  formatVersion: 1,
  command: 'plan',
  cluster: { name: 'prod', id: 'MkU3OEVBNTcwNTJENDM2Qk', address },
  summary: { add: 0, change: 0, destroy: 0 },
  changes: [],
  findings: names.map((resource, index) => ({
    code: 'data-loss',
    level: 'blocked',
    kind: 'topic',
    resource,
    message: 'Records would be deleted',
    token: `data-loss:${resource}:retention.ms=${index + 31}d..7d@prod/${UNTIL}`,
  })),
});

/** Each job's files and arguments, and what it prints. With `base`, those files are committed first. */
interface Job {
  files: Files;
  base?: Files;
  args: string[];
  says: RegExp;
}

const jobsOf = (count: number): Record<string, Job> => ({
  ...Object.fromEntries(
    Object.entries(WIDTHS).map(([name, files]) => [name, { files: files(count), args: ['validate'], says: /valid/i }]),
  ),
  allow: {
    files: {
      ...WIDTHS.consents(count),
      'plan.json': JSON.stringify(blockedPlan(Object.keys(topics(count)), CLUSTERS.prod.bootstrap)),
    },
    args: ['allow', '--plan', 'plan.json', '--reason', 'Agreed'],
    says: new RegExp(`Added ${digits(count)} consents`),
  },
  retire: { base: principals(count), files: file({}), args: ['retire', '--base', 'HEAD'], says: /u9\.events/ },
  catalog: { files: principals(count), args: ['catalog', '--offline', '--out', 'pages'], says: /pages/ },
});

const widths: Scenario = {
  sizes: ['medium'],
  async run({ count, folder, race }) {
    const sizes = [10, 100].map((step) => step * Math.max(2, Math.round(count * 0.015)));
    const jobs = sizes.map(jobsOf);
    const names = Object.keys(jobs[0]);
    const entries = names.flatMap((name) =>
      sizes.map((size, index) => {
        const { files, base, args, says } = jobs[index][name];
        const cwd = folder(base ?? files);
        if (base) commit(cwd);
        // `allow` and `retire` edit the files, so each run gets them afresh.
        const before = args[0] === 'validate' ? undefined : () => writeFiles(cwd, files);
        return kplanEntry(`${name}, ${digits(size)}`, cwd, args, { before, check: prints(says) });
      }),
    );
    const timings = await race(entries, { runs: 1 });
    const verdicts = names
      .map((name, index) => ({ name, few: timings[2 * index], many: timings[2 * index + 1] }))
      .sort((a, b) => b.many.ms / b.few.ms - a.many.ms / a.few.ms)
      .map(({ name, few, many }, rank) =>
        atMost(`${rank ? 'Growth' : 'Worst growth'}, ${name},`, many.ms / few.ms, 12, 'x', [few, many]),
      );
    const title = `${names.length} wide files, ${digits(sizes[0])} to ${digits(sizes[1])}`;
    return { title, timings, brief: range(timings), verdicts };
  },
};

export const WIDE_FILES = { widths };
