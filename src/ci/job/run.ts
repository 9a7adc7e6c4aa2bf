import { causeFinder } from '../../core/applying/skip-blocked.ts';
import { fail, note } from '../../core/finding.ts';
import { type Change, type Plan, refuses } from '../../core/plan.ts';
import { clustersMatching } from '../../files/cluster-names.ts';
import { parseDeclaration } from '../../files/declaration.ts';
import type { Environment } from '../../files/secrets.ts';
import { readSources } from '../../files/sources.ts';
import { AMBIENT_ADDRESS, sharedVariables } from '../../project/shared-variables.ts';
import { isStopped } from '../../render/verdict.ts';
import { clusterId, suffixOf } from '../cluster-id.ts';
import { PROPERTIES_FILE, PROPERTIES_TEXT } from '../index.ts';
import { failure, type Job, type JobCluster, type JobResult, loginFlags, runOnFiles } from './job.ts';
import { applySaved, causesIn, isSkippable, reportOn, savePlan } from './promotion.ts';

const MERGED_EARLIER =
  'What is blocked here was merged earlier, so it does not fail this check. The apply will leave it out.';

const ADDRESS_OR_LOGIN = /^(?:-b|--bootstrap-server|--command-config)/;

/** For the cluster prod, NAME_PROD stands in for NAME. A secret that was never stored arrives empty, and does not. */
function ownVariables(id: string, ids: readonly string[], env: Environment): Environment {
  const suffix = suffixOf(id);
  // NAME_PRE_PROD is pre-prod's, not prod's.
  const longer = ids.map(suffixOf).filter((other) => other !== suffix && other.endsWith(suffix));
  const isOwn = (name: string): boolean =>
    name.endsWith(suffix) && name !== suffix && !longer.some((other) => name.endsWith(other));
  const own = Object.entries(env).filter(([name, value]) => value && isOwn(name));
  return Object.fromEntries(own.map(([name, value]) => [name.slice(0, -suffix.length), value]));
}

async function targetsOf({ cluster: pattern, paths, env, plans }: Job): Promise<JobCluster[]> {
  const alone: JobCluster = { name: undefined, id: 'kafka', env, withheld: [], earlier: new Map() };
  if (pattern === undefined) return [alone];
  const declaration = parseDeclaration(await readSources(paths, { cwd: process.cwd() }));
  const { clusters, order } = declaration;
  const names = clustersMatching(pattern, [...order.keys()]);
  // The command itself says what is wrong with the name, or with the files.
  if (names.length === 0) return [{ ...alone, name: pattern === '*' ? undefined : pattern }];
  // One value for all would send every cluster's topics to the same brokers, or one cluster's login to the others.
  const isOneOfSeveral = names.length > 1 || (plans !== undefined && clusters.length > 1);
  const shared = new Set(
    isOneOfSeveral ? [AMBIENT_ADDRESS, PROPERTIES_FILE, PROPERTIES_TEXT, ...sharedVariables(declaration)] : [],
  );
  const common = Object.fromEntries(Object.entries(env).filter(([name]) => !shared.has(name)));
  const ids = clusters.map((name) => clusterId(name, clusters));
  return names.map((name) => {
    const id = clusterId(name, clusters);
    const own = ownVariables(id, ids, env);
    const withheld = [...shared].filter((variable) => env[variable] && !own[variable]);
    const earlier = new Map([...(order.get(name) ?? [])].map((other) => [other, clusterId(other, clusters)]));
    return { name, id, env: { ...common, ...own }, withheld, earlier };
  });
}

/** Whether all that refuses the plan is blocked changes that its base has too. */
function isBlockedByOthers({ changes, findings }: Plan): boolean {
  const changesOf = causeFinder(changes);
  const isOlder = (change: Change): boolean => causesIn(change).every((cause) => cause && cause !== 'edit');
  const refusals = findings.filter(refuses);
  return (
    refusals.length > 0 &&
    refusals.every((finding) => {
      const own = changesOf(finding);
      return isSkippable(finding) && own.length > 0 && own.every(isOlder);
    })
  );
}

async function runOn(job: Job, target: JobCluster): Promise<JobResult> {
  const { command, plans } = job;
  if (command === 'report')
    return reportOn(target, plans ?? fail('usage', 'A report needs the folder that holds the plans'));
  if (plans !== undefined && command === 'plan') return savePlan(job, target, plans);
  if (plans !== undefined && command === 'apply') return applySaved(job, target, plans);
  const outcome = await runOnFiles(job, target);
  const passes = command === 'plan' && job.skipBlocked && outcome.plans.every(isBlockedByOthers);
  return passes ? { ...outcome, status: 0, remark: MERGED_EARLIER } : outcome;
}

/** One cluster that is down, or lacks a secret, fails alone and by name. */
async function runByName(job: Job, target: JobCluster): Promise<JobResult> {
  const outcome = await runOn(job, target).catch(failure);
  const unused = target.withheld.map((name) =>
    note('usage', `${name} is not used, since it does not say which cluster it is for`, {
      hint: `For this cluster, set ${name}${suffixOf(target.id)}`,
    }),
  );
  const named = (plan: Plan): Plan => ({
    ...plan,
    findings: [...plan.findings, ...(isStopped(plan) ? unused : [])],
    cluster: { ...plan.cluster, name: plan.cluster.name ?? target.name ?? null },
  });
  return { ...outcome, plans: outcome.plans.map(named) };
}

export async function runJob(job: Job): Promise<JobResult> {
  const targets = await targetsOf(job);
  if (targets.length > 1 && [...loginFlags(job, { env: {} }), ...job.args].some((arg) => ADDRESS_OR_LOGIN.test(arg))) {
    fail('usage', 'One address or login cannot serve several clusters', {
      hint: 'Give each its own, in the files or in variables that end in its name',
    });
  }
  if (targets.length > 1 && job.command === 'apply')
    fail('usage', 'A job applies to one cluster', { hint: 'Run "kplan init" to get a job for each' });
  const outcomes = await Promise.all(targets.map((target) => runByName(job, target)));
  const statuses = outcomes.map(({ status }) => status);
  return {
    plans: outcomes.flatMap(({ plans }) => plans),
    // A failure anywhere outweighs drift elsewhere.
    status: statuses.includes(1) ? 1 : Math.max(...statuses),
    needsApply: outcomes.some(({ needsApply }) => needsApply),
    remark: outcomes.find(({ remark, status }) => remark && statuses.every((other) => other <= status))?.remark,
  };
}
