// One run on several clusters. Each has a project of its own over the same parsed files, and fails alone.

import type { Cluster } from '../core/backend.ts';
import { fail, findingsOf } from '../core/finding.ts';
import { type Finding, makePlan, type Plan, refuses } from '../core/plan.ts';
import { listOf } from '../core/words.ts';
import { clusterEntry, type Declaration } from '../files/declaration.ts';
import { given } from '../files/nodes.ts';
import {
  type ConnectionOptions,
  chooseAll,
  type Project,
  projectOf,
  refuseIfFaulty,
  type Selection,
  withCluster,
  withExcerpts,
} from './project.ts';
import type { OnOutline } from './resolve.ts';
import { AMBIENT_ADDRESS, sharedAddress } from './shared-variables.ts';

/** A project for each chosen cluster, in the order of applies. It throws only the faults that hold for every cluster. */
export async function projectsOf(
  declaration: Declaration,
  { cluster, vars }: Selection,
  onOutline?: OnOutline,
): Promise<Project[]> {
  const projects = await Promise.all(
    chooseAll(declaration, cluster).map((name) => projectOf(declaration, { cluster: name, vars }, onOutline)),
  );
  if (projects.length > 1 && declaration.findings.some(refuses)) await refuseIfFaulty(projects[0] as Project);
  return projects;
}

type Choosing = Pick<Project, 'declaration' | 'cluster'>;

/** Refuses an address that is no entry's own, since it would take every entry to the same cluster. */
export function optionsFor<Options extends ConnectionOptions>(
  projects: readonly Choosing[],
  options: Options,
): Options {
  if (projects.length < 2) return options;
  const { bootstrap = [], commandConfig, env } = options;
  const hint = 'Give each cluster its own `bootstrap` under `clusters`, or choose one cluster';
  const namesOf = (some: readonly Choosing[]): string => listOf(some.map(({ cluster }) => cluster ?? ''));
  if (bootstrap.length > 0)
    fail('usage', `--bootstrap-server is one cluster's address, and this run is for ${namesOf(projects)}`, { hint });
  const lacking = projects.filter(({ declaration, cluster }) => {
    const entry = clusterEntry(declaration, cluster)?.value;
    return !given(entry, 'bootstrap') && (commandConfig !== undefined || !given(entry, 'properties'));
  });
  const shared = commandConfig === undefined ? env[AMBIENT_ADDRESS] && AMBIENT_ADDRESS : commandConfig;
  if (shared && lacking.length > 0)
    fail('usage', `In a run on several clusters, ${shared} cannot give the address of ${namesOf(lacking)}`, { hint });
  const names = projects.map(({ cluster }) => cluster ?? '');
  const { variable, unpinned = [] } = sharedAddress((projects[0] as Choosing).declaration, names) ?? {};
  if (variable !== undefined) {
    fail('usage', `In a run on several clusters, ${variable} cannot give the address of ${listOf(unpinned)}`, {
      hint: 'Give each a variable of its own, or choose one cluster. If they do share a cluster, pin its `id` in each',
    });
  }
  return { ...options, ownAddressOnly: true };
}

/** The result of a cluster that gave none. */
export function failedPlan(command: Plan['command'], project: Project, findings: Finding[]): Plan {
  const plan = makePlan(command, [], findings, { name: project.cluster ?? null, id: null });
  return withExcerpts(plan, project.declaration);
}

/** Runs side by side. Among several, a failure becomes that cluster's result, and a lone cluster's is thrown. */
export function forEach<T>(
  projects: readonly Project[],
  run: (project: Project) => Promise<T>,
  failed: (project: Project, findings: Finding[]) => T,
): Promise<T[]> {
  return Promise.all(
    projects.map((project) =>
      run(project).catch((cause) => {
        if (projects.length === 1) throw cause;
        return failed(project, findingsOf(cause));
      }),
    ),
  );
}

/** As `forEach`, with a connection to each cluster whose files are sound. */
export function withClusters<T>(
  projects: readonly Project[],
  options: ConnectionOptions,
  use: (cluster: Cluster, project: Project) => Promise<T>,
  failed: (project: Project, findings: Finding[]) => T,
): Promise<T[]> {
  const own = optionsFor(projects, options);
  const run = async (project: Project): Promise<T> => {
    await refuseIfFaulty(project, own);
    return withCluster(project, own, (cluster) => use(cluster, project));
  };
  return forEach(projects, run, failed);
}

/** A plan from each cluster, in which none undoes what another entry declares for the same cluster. */
export async function plansOf(
  command: Plan['command'],
  projects: readonly Project[],
  options: ConnectionOptions,
  use: (cluster: Cluster, project: Project) => Promise<Plan>,
): Promise<Plan[]> {
  const plans = await withClusters(projects, options, use, (project, found) => failedPlan(command, project, found));
  if (command !== 'plan') return plans;
  const clashes = await clashesOf(projects, plans);
  return plans.map((plan, index) => ({ ...plan, findings: [...plan.findings, ...(clashes[index] ?? [])] }));
}

/** For each plan, the errors that come of sharing its cluster with another of them. */
export async function clashesOf(projects: readonly Project[], plans: readonly Plan[]): Promise<Finding[][]> {
  const ids = plans.flatMap(({ cluster }) => cluster.id ?? []);
  if (new Set(ids).size === ids.length) return [];
  return (await import('./shared-cluster.ts')).findClashes(projects, plans);
}
