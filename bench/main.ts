import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir, totalmem, type } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { DEFAULT_KAFKA_VERSION } from '../src/sandbox/jars.ts';
import { type Files, writeFiles } from '../test/support/files.ts';
import { Bed } from './bed.ts';
import { peersOnPath } from './peers.ts';
import { log, race } from './race.ts';
import { inFull, markdown, type Result, record } from './report.ts';
import type { Scenario, Size } from './scenario.ts';
import { ALTER_ALL, BESIDE_PEERS } from './scenarios/beside-peers.ts';
import { CONNECTORS } from './scenarios/connectors.ts';
import { FEATURES } from './scenarios/features.ts';
import { JOURNAL } from './scenarios/journal.ts';
import { LARGE_PLANS } from './scenarios/large-plans.ts';
import { NETWORK } from './scenarios/network.ts';
import { OFFLINE } from './scenarios/offline.ts';
import { SHAPES } from './scenarios/shapes.ts';
import { SUBJECTS } from './scenarios/subjects.ts';
import { WIDE_FILES } from './scenarios/wide-files.ts';
import { kplan, type Tool, yardstick } from './tools.ts';

const WIDE = {
  ...NETWORK,
  ...OFFLINE,
  ...WIDE_FILES,
  ...LARGE_PLANS,
  ...FEATURES,
  ...SHAPES,
  ...SUBJECTS,
  ...CONNECTORS,
  ...JOURNAL,
};
const SCENARIOS: Record<string, Scenario> = { ...BESIDE_PEERS, ...WIDE, ...ALTER_ALL };
/** These two take minutes to build their clusters, so they run only by name. */
const { rebalance, journal, ...ALL } = SCENARIOS;
const GROUPS: Record<string, object> = { headline: BESIDE_PEERS, all: ALL };
const COUNTS: Record<Size, number> = { small: 100, medium: 1000, large: 10_000 };

function positive(text: string) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a positive number.');
  return Number(text);
}

const program = new Command('npm run bench --')
  .argument('[scenarios...]', [...Object.keys(GROUPS), ...Object.keys(SCENARIOS)].join(', '), ['headline'])
  .option('--runs <count>', 'most timed runs of each tool, after one to warm up', positive, 7)
  .option('--limit <seconds>', 'ends a run after this long', positive, 10)
  .option('--sizes <names...>', 'only these of small, medium and large', Object.keys(COUNTS))
  .option('--shrink <factor>', 'divides every size, to try the benchmark out', positive, 1)
  .option('--no-peers', 'ignores the peers on PATH')
  .option('--write', 'puts these results, and no others, in docs/performance.md')
  .parse();
const options = program.opts();
const chosen: string[] = program.processedArgs[0].flatMap((name: string) => Object.keys(GROUPS[name] ?? { [name]: 0 }));
const unknown = [...chosen.filter((name) => !SCENARIOS[name]), ...options.sizes.filter((name: Size) => !COUNTS[name])];
if (unknown.length) program.error(`There is no scenario or size "${unknown[0]}". See --help`);
if (options.write && options.shrink !== 1) program.error('Only full sizes can be recorded');

function describeSetting(tools: Tool[]) {
  const versions = tools.map(({ name, version: [command, ...args] }) => {
    const printed = spawnSync(command, args, { encoding: 'utf8', env: { ...process.env, CHECKPOINT_DISABLE: '1' } });
    return `${name} ${/\d+\.\d+\.\d+/.exec(printed.stdout)?.[0] ?? '(built from source)'}`;
  });
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${type()}, ${availableParallelism()} cores (${cpus()[0].model.trim()}), ${memory}. Node.js ${process.versions.node}, \
Kafka ${DEFAULT_KAFKA_VERSION}, ${versions.join(', ')}. Up to ${options.runs} runs, limit ${options.limit} s.`;
}

const tools = [kplan, ...(yardstick ? [yardstick] : []), ...(options.peers ? peersOnPath() : [])];
const setting = describeSetting(tools);
const scratch = mkdtempSync(join(tmpdir(), 'kplan-bench-'));
const limits = { runs: options.runs, limitMs: options.limit * 1000 };
const order = Object.keys(SCENARIOS);
let shared: Bed | undefined;

function folder(files: Files = {}) {
  const made = mkdtempSync(join(scratch, 'in-'));
  writeFiles(made, files);
  return made;
}

async function runScenario(name: string, size: Size): Promise<Result> {
  const count = Math.ceil(COUNTS[size] / options.shrink);
  const own: Bed[] = [];
  const running = SCENARIOS[name].run({
    size,
    count,
    tools,
    folder,
    limitMs: limits.limitMs,
    race: (entries, changes) => race(entries, scratch, { ...limits, ...changes }),
    async bed() {
      shared ??= await Bed.start(folder());
      await shared.grow(count);
      return shared;
    },
    async privateBed(properties) {
      const bed = await Bed.start(folder(), properties);
      own.push(bed);
      return bed;
    },
  });
  const outcome = await running.finally(() => Promise.all(own.map((bed) => bed.stop())));
  return { scenario: name, size, besidePeers: name in BESIDE_PEERS, setting, ...outcome };
}

async function cleanUp() {
  await Promise.all([...Bed.running].map((cluster) => cluster.stop()));
  rmSync(scratch, { recursive: true, force: true });
}

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cleanUp().finally(() => process.exit(1)));
const results: Result[] = [];
try {
  log(setting);
  // The shared cluster only ever grows, so the sizes go in turn.
  for (const size of Object.keys(COUNTS).filter((name) => options.sizes.includes(name)) as Size[]) {
    for (const name of Object.keys(SCENARIOS)) {
      if (!chosen.includes(name) || !SCENARIOS[name].sizes.includes(size)) continue;
      // One broken case must not cost the rest of a long run.
      const result = await runScenario(name, size).catch((error) => void log(`${name} broke off: ${error.stack}`));
      if (!result) {
        process.exitCode = 1;
        continue;
      }
      log(`[${Math.round(process.uptime())} s] ${inFull(result)}`);
      results.push(result);
      results.sort((a, b) => order.indexOf(a.scenario) - order.indexOf(b.scenario));
      if (options.write) record(results);
    }
  }
} finally {
  await cleanUp();
}
console.log(markdown(results));
const ours = results.flatMap(({ besidePeers, timings }) => (besidePeers ? timings.slice(0, 1) : timings));
if (ours.some(({ outcome }) => outcome === 'failed')) process.exitCode = 1;
