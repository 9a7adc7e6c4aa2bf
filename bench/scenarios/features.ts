// Each feature on the whole estate, as a command and through the library.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { run } from '../../src/sandbox/java.ts';
import { type Files, ROOT, writeFiles } from '../../test/support/files.ts';
import type { Bed } from '../bed.ts';
import { DAY_MS, estate, namesOf, sample, type Topic } from '../estate.ts';
import type { Entry } from '../race.ts';
import { type Context, commit, digits, LIBRARY, NO_CHANGES, ONE_RUN, prints, type Scenario } from '../scenario.ts';
import { declare, KAPPLY, KPLAN, yaml } from '../tools.ts';
import { withDrift } from './beside-peers.ts';
import { changes, edited, lists } from './offline.ts';
import { blockedPlan } from './wide-files.ts';

interface Feature {
  /** The estate, unless given. Each run gets them afresh. */
  files?: Files;
  /** Committed before the files are written. */
  base?: Files;
  argv: string[];
  status?: number;
  before?: () => unknown;
  check: (output: string, cwd: string) => unknown;
  /** A call whose result is printed as JSON, for the command's own check unless `checkResult` is given. */
  call?: string;
  checkResult?: (output: string) => unknown;
}

const NOTHING_TO_DO = prints(/"summary":\{"add":0,"change":0,"destroy":0\}/);
const RAISED = { 'max.message.bytes': '4194304' };

const scriptOf = (call: string) => `import fs from 'node:fs';
import * as kplan from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';
const project = await kplan.load('kafka.yaml');
console.log(JSON.stringify(await ${call}));
`;

const fileOf = ({ bootstrap }: Bed, sections: object): Files => ({
  'kafka.yaml': yaml({ clusters: { prod: { bootstrap } }, ...sections }),
});

function entriesOf({ folder }: Context, features: Record<string, Feature>, estateFiles: Files): Entry[] {
  return Object.entries(features).flatMap(([label, feature]) => {
    const { files = estateFiles, base, argv, status, call, checkResult } = feature;
    const cwd = folder(base);
    if (base) commit(cwd);
    const before = () => {
      writeFiles(cwd, files);
      return feature.before?.();
    };
    const check = (output: string) => feature.check(output, cwd);
    const command = { label, cwd, argv, status, before, check };
    if (!call) return [command];
    const script = [process.execPath, '--input-type=module', '--eval', scriptOf(call)];
    return [command, { label: label + LIBRARY, cwd, argv: script, before, check: checkResult ?? check }];
  });
}

/** The sampled topics get a cut that is blocked, and as many others a harmless change. */
async function skipBlocked(bed: Bed, topics: Topic[]): Promise<Feature & { restore: () => Promise<void> }> {
  const cut = new Set(sample(topics));
  const raised = new Set(sample(topics.filter((topic) => !cut.has(topic))));
  const records = namesOf([...cut]).map((topic) => ({ topic }));
  await bed.kafka.produce(topics[0].name, records);
  const declared = topics.map((topic) => ({
    ...topic,
    config: {
      ...topic.config,
      ...(cut.has(topic) && { 'retention.ms': `${DAY_MS}` }),
      ...(raised.has(topic) && RAISED),
    },
  }));
  const restore = () => bed.set([...raised], 'max.message.bytes').then(() => bed.settle());
  return {
    files: fileOf(bed, declare(declared)),
    argv: [...KAPPLY, '--auto-approve', '--skip-blocked'],
    status: 1,
    before: restore,
    restore,
    check: prints(new RegExp(`: ${raised.size} applied, 0 failed, ${cut.size} skipped`)),
    call: 'kplan.apply(project, await kplan.plan(project), { skipBlocked: true })',
    checkResult: (output) => assert.equal(output.match(/"status":"applied"/g)?.length, raised.size),
  };
}

/** A group for every tenth topic, each with its offsets. */
async function groups({ folder }: Context, bed: Bed, topics: Topic[]): Promise<Record<string, Feature>> {
  const read = namesOf(topics).filter((_, index) => index % 10 === 0);
  const declared = read.map((topic, index) => [`reader-${index}`, { start: { [topic]: 'earliest' } }]);
  const files = fileOf(bed, { groups: Object.fromEntries(declared) });
  await run(KAPPLY[0], [KAPPLY[1], '--auto-approve', join(folder(files), 'kafka.yaml')], { maxBuffer: Infinity });
  return {
    groups: { files, argv: KPLAN, check: NO_CHANGES, call: 'kplan.plan(project)', checkResult: NOTHING_TO_DO },
    'show --groups': {
      files,
      argv: [...KPLAN, 'show', '--groups'],
      check: prints(new RegExp(`reader-${read.length - 1}\\b`)),
      call: "kplan.show(project, 'group:*')",
    },
  };
}

const adopt = (topics: Topic[], drifted: Topic[]): Feature => ({
  argv: [...KPLAN, 'drift', '--adopt'],
  check(_, cwd) {
    const kept = new Set(readFileSync(join(cwd, 'kafka.yaml'), 'utf8').match(/\d{9,}/g));
    const adopted = topics.filter(({ config }) => !kept.has(config['retention.ms']));
    assert.deepEqual(adopted, drifted);
  },
});

/** Those that leave the cluster as it is. */
function readOnly(bed: Bed, topics: Topic[], files: Files): Record<string, Feature> {
  const some = sample(topics);
  const { name } = topics[0];
  const everyTopic = lists(topics.length);
  const audited = (output: string) => {
    const [, seen = ''] = /(?:Audit of |"checked":\{"topics":)([\d,]+)/.exec(output) ?? [];
    assert(Number(seen.replaceAll(',', '')) >= topics.length);
  };
  return {
    plan: { argv: KPLAN, check: NO_CHANGES, call: 'kplan.plan(project)', checkResult: NOTHING_TO_DO },
    apply: {
      argv: [...KAPPLY, '--auto-approve'],
      check: NO_CHANGES,
      call: 'kplan.apply(project, await kplan.plan(project))',
      checkResult: NOTHING_TO_DO,
    },
    '--base': {
      base: files,
      files: fileOf(bed, declare(edited(topics))),
      argv: [...KPLAN, '--base', 'HEAD'],
      check: changes(some.length),
    },
    audit: { argv: [...KPLAN, 'audit'], check: audited, call: 'kplan.audit(project)' },
    show: { argv: [...KPLAN, 'show'], check: everyTopic, call: 'kplan.show(project)' },
    'show TOPIC': {
      argv: [...KPLAN, 'show', name],
      check: prints(/retention\.ms/),
      call: `kplan.show(project, '${name}')`,
    },
    log: { argv: [...KPLAN, 'log'], check: prints(/reader-\d/), call: 'kplan.log(project)' },
    catalog: {
      argv: [...KPLAN, 'catalog', '--offline', '--out', 'pages'],
      check: prints(/pages/),
      call: "kplan.catalog(project, { out: 'pages' })",
    },
    allow: {
      files: { ...files, 'plan.json': JSON.stringify(blockedPlan(namesOf(some), bed.bootstrap)) },
      argv: [...KPLAN, 'allow', '--plan', 'plan.json', '--reason', 'Agreed'],
      check: (_, cwd) =>
        assert.equal(readFileSync(join(cwd, 'kafka.yaml'), 'utf8').match(/Agreed/g)?.length, some.length),
      call: "kplan.allow(project, JSON.parse(fs.readFileSync('plan.json', 'utf8')), { reason: 'Agreed' })",
    },
    retire: {
      base: files,
      files: fileOf(bed, declare(topics.slice(some.length))),
      argv: [...KPLAN, 'retire', '--base', 'HEAD'],
      check: (_, cwd) =>
        assert.equal(readFileSync(join(cwd, 'kafka.yaml'), 'utf8').match(/deleted/g)?.length, some.length),
      call: "kplan.retire('kafka.yaml', { base: 'HEAD' })",
    },
  };
}

const features: Scenario = {
  sizes: ['small', 'large'],
  async run(context) {
    const bed = await context.bed();
    const topics = estate(context.count);
    const files = fileOf(bed, declare(topics));
    const limits = context.size === 'small' ? { runs: 1 } : ONE_RUN;
    const time = (some: Record<string, Feature>) => context.race(entriesOf(context, some, files), limits);
    const ofGroups = await groups(context, bed, topics);
    const skipping = await skipBlocked(bed, topics);
    const timings = [
      ...(await time({ ...readOnly(bed, topics, files), ...ofGroups })),
      ...(await withDrift(bed, topics, (drifted) => time({ 'drift --adopt': adopt(topics, drifted) }))),
      ...(await time({ '--skip-blocked': skipping }).finally(skipping.restore)),
    ];
    return { title: `Features, ${digits(context.count)} topics`, timings };
  },
};

export const FEATURES = { features };
