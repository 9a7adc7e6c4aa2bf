// Uses every export and option that the library's page listed in 0.1.0, and prints what it got.
import {
  type ApplyOptions,
  apply,
  type Change,
  type Field,
  type Finding,
  isRefused,
  KplanError,
  type LoadOptions,
  load,
  type Plan,
  type PlanOptions,
  type Progress,
  type Project,
  plan,
  succeeded,
} from 'kplan';

const at = (days: string): LoadOptions => ({ cluster: 'test', vars: { days }, cwd: 'library' });
const faultOf = (call: Promise<unknown>): Promise<Finding[]> =>
  call.then(
    () => [],
    (cause) => (cause instanceof KplanError ? cause.findings : Promise.reject(cause)),
  );

const lines: string[] = [];
const progress: Progress[] = [];
const connection = {
  bootstrap: process.env.KAFKA_BOOTSTRAP_SERVERS,
  commandConfig: 'client.properties',
  timeoutMs: 200_000,
  env: {},
  log: (line: string) => lines.push(line),
  allow: ['data-loss'],
  throttle: 1_000_000,
};
const applying: ApplyOptions = {
  ...connection,
  signal: new AbortController().signal,
  onProgress: (step) => progress.push(step),
};

const project: Project = await load('kafka.yaml', at('7'));
const planned: Plan = await plan(project, connection);
const dryRun: Plan = await apply(project, planned, { ...applying, dryRun: true });
const report: Plan = await apply(project, JSON.parse(JSON.stringify(planned)), applying);
const choices: PlanOptions = { targets: ['library.*'], rebalance: false, rotate: [], keepDrift: true, base: project };
const edited: Change[] = (await plan(await load(['kafka.yaml'], at('9')), { ...connection, ...choices })).changes;
const fields: Field[] = edited.flatMap((change) => change.fields);
const shrunk = await load('fewer.yaml', { cwd: 'library' });
const refused = await plan(shrunk, connection);

const results = {
  planned,
  dryRun,
  report,
  fields,
  refused,
  verdicts: [isRefused(planned), isRefused(refused), succeeded(dryRun), succeeded(report)].join(),
  progress: progress.map(({ doing, done, total }) => ({ doing, done, total })).filter(({ done }) => done > 0),
  logged: lines.length > 0,
  faults: {
    file: await faultOf(load('missing.yaml')),
    address: await faultOf(plan(project, { env: {} })),
    refused: await faultOf(apply(shrunk, refused, connection)),
  },
};
console.log(JSON.stringify(results));
