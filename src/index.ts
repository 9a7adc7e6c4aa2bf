import type { Outcome } from './core/applying/routine.ts';
import type { Cluster } from './core/backend.ts';
import { fail } from './core/finding.ts';
import type { Plan } from './core/plan.ts';
import type { Shown } from './core/showing.ts';
import { type Declaration, parseDeclaration } from './files/declaration.ts';
import { readSources } from './files/sources.ts';
import type { ConsentEdit } from './project/allow/add.ts';
import type { CatalogReport } from './project/catalog/index.ts';
import type { Log, LogChoices } from './project/log.ts';
import {
  type ConnectionOptions,
  type Project,
  refuseIfFaulty,
  type Selection,
  soundProject,
  withCluster,
} from './project/project.ts';
import type { Retirement } from './project/retire.ts';
import type { Prepared } from './project/rollout.ts';
import {
  type ApplyChoices,
  applyProposal,
  fromSaved,
  type PlanChoices,
  planProject,
  savable,
  withFiles,
} from './project/run.ts';
import { asSavedPlan } from './project/saved-plan.ts';
import { plansOf, projectsOf } from './project/several.ts';
import type { ShowChoices } from './project/show.ts';

export type { HttpLogin } from './backends/http/settings.ts';
export type { Progress } from './core/applying/apply.ts';
export { KplanError } from './core/finding.ts';
export type { LogEntry } from './core/journal/log.ts';
export type { Change, Entry, Field, Finding, Plan } from './core/plan.ts';
export { isRefused, succeeded } from './core/plan.ts';
export type { Shown } from './core/showing.ts';
export type { ConsentEdit } from './project/allow/add.ts';
export type { CatalogReport } from './project/catalog/index.ts';
export type { Log } from './project/log.ts';
export type { Project } from './project/project.ts';
export type { Retirement } from './project/retire.ts';
export type { ShownPrincipal } from './resources/acl/index.ts';
export type { ShownGroup } from './resources/group/index.ts';
export type { ShownTopic } from './resources/topic/index.ts';

export interface LoadOptions extends Selection {
  /** What relative paths start from. The working folder by default. */
  readonly cwd?: string;
}
export type ShowOptions = Partial<ConnectionOptions> & ShowChoices;
export interface CatalogOptions extends Partial<ConnectionOptions> {
  /** The folder for the pages. */
  readonly out: string;
  /** Whether to ask the cluster for sizes and lag. By default, only with `bootstrap`. */
  readonly live?: boolean;
}
export type PlanOptions = Partial<ConnectionOptions> & PlanChoices;
export type ApplyOptions = Partial<ConnectionOptions> & Partial<ApplyChoices> & Pick<PlanChoices, 'allow'>;

async function declarationAt(
  paths: string | readonly string[],
  { cwd = process.cwd() }: LoadOptions,
): Promise<Declaration> {
  return parseDeclaration(await readSources([paths].flat(), { cwd }));
}

/** Reads files and folders as one cluster sees them. Throws a KplanError with every fault that they have. */
export async function load(paths: string | readonly string[] = [], options: LoadOptions = {}): Promise<Project> {
  return soundProject(await declarationAt(paths, options), options);
}

/**
 * As `load`, for each cluster that `options.cluster` names, or for all. The files are parsed once, and the projects are in
 * the order of applies. A fault that only some clusters have is left for their results.
 */
export async function loadAll(paths: string | readonly string[] = [], options: LoadOptions = {}): Promise<Project[]> {
  const declaration = await declarationAt(paths, options);
  const { cluster = declaration.clusters, vars } = options;
  return projectsOf(declaration, { cluster, vars });
}

function withEnv<Options extends Partial<ConnectionOptions>>(options: Options): Options & ConnectionOptions {
  return { ...options, env: options.env ?? process.env };
}

type Projects = Project | readonly Project[];
/** One result for a project, and a list for a list. */
type Each<Given, Result> = Given extends Project ? Result : Result[];

async function each<Given extends Projects, Result>(
  given: Given,
  run: (projects: Project[]) => Promise<Result[]>,
): Promise<Each<Given, Result>> {
  const results = await run([given].flat() as Project[]);
  return (Array.isArray(given) ? results : results[0]) as Each<Given, Result>;
}

/** Compares projects with their live clusters, which it only reads. `JSON.stringify` of a plan is a saved plan. */
export function plan(projects: readonly Project[], options?: PlanOptions): Promise<Plan[]>;
export function plan(project: Project, options?: PlanOptions): Promise<Plan>;
export function plan(given: Projects, options: PlanOptions = {}): Promise<Plan | Plan[]> {
  return each(given, (projects) =>
    plansOf('plan', projects, withEnv(options), async (cluster, project) => {
      const paths = project.declaration.sources.map(({ name }) => name);
      return withFiles(savable(await planProject(cluster, project, options, false), project, options, paths), project);
    }),
  );
}

/**
 * Rechecks plans against the live clusters and makes their changes, in the order that `after` gives. A project gives the
 * address and the login. A result has a status on each change; a refused plan changes nothing. See `succeeded`.
 */
export function apply(projects: readonly Project[], plans: readonly Plan[], options?: ApplyOptions): Promise<Plan[]>;
export function apply(project: Project, planned: Plan, options?: ApplyOptions): Promise<Plan>;
export function apply(
  given: Projects,
  planned: Plan | readonly Plan[],
  options: ApplyOptions = {},
): Promise<Plan | Plan[]> {
  const settings = withEnv(options);
  const plans = [planned].flat() as Plan[];
  const prepare = async (project: Project): Promise<Prepared> => {
    const own = Array.isArray(given)
      ? plans.find(({ cluster }) => cluster.name === (project.cluster ?? null))
      : planned;
    if (!own && Array.isArray(given)) fail('input', `None of these plans is for cluster ${project.cluster}`);
    const saved = asSavedPlan(own, 'The plan');
    return { propose: (cluster) => fromSaved(cluster, saved, project, options, false), saved: saved.recheck };
  };
  return each(given, async (projects) => {
    const [only] = projects.length === 1 ? projects : [];
    if (!only) {
      const targets = projects.map((project) => ({ project, prepare: () => prepare(project) }));
      return (await import('./project/rollout.ts')).rollOut(targets, settings, {});
    }
    await refuseIfFaulty(only);
    const { propose, saved } = await prepare(only);
    const run = (cluster: Cluster): Promise<Outcome> => applyProposal(cluster, propose(cluster), settings);
    return [(await withCluster(only, settings, run, saved)).report];
  });
}

/**
 * Writes consent for what blocks these plans into the project's files, with no login. The plans may be of several
 * clusters. Load the files again afterwards.
 */
export async function allow(
  projects: Projects,
  plans: Plan | readonly Plan[],
  options: { readonly reason: string },
): Promise<ConsentEdit> {
  const { allowLosses } = await import('./project/allow/add.ts');
  const { declaration, vars } = [projects].flat()[0] as Project;
  return allowLosses(declaration, [plans].flat(), { ...options, vars });
}

/** Removes from the project's files the consent that has expired, or is spent on their clusters. */
export async function pruneAllow(projects: Projects, options: Partial<ConnectionOptions> = {}): Promise<ConsentEdit> {
  const { pruneConsents } = await import('./project/allow/prune.ts');
  const { declaration, vars } = [projects].flat()[0] as Project;
  const cluster = [projects].flat().flatMap((project) => project.cluster ?? []);
  return pruneConsents(declaration, { cluster, vars }, withEnv(options));
}

/** Lists the live topics, or describes or lists what a name such as `orders`, `User:ledger` or `billing.*` stands for. */
export async function show(project: Project, name?: string, options: ShowOptions = {}): Promise<Shown> {
  const ask = await (await import('./project/show.ts')).questionOf(name, options);
  return withCluster(project, withEnv(options), async (cluster) => (await ask(cluster, project.desired)).shown);
}

/** Judges the whole live cluster, and holds it to the project's policy. */
export async function audit<Given extends Projects>(
  given: Given,
  options: Partial<ConnectionOptions> = {},
): Promise<Each<Given, Plan>> {
  const auditing = await import('./project/audit.ts');
  return each(given, (projects) =>
    plansOf('audit', projects, withEnv(options), (cluster, { desired }) => auditing.audit(cluster, desired)),
  );
}

/** Writes the project as Markdown pages, and removes those of an earlier run that are stale. */
export async function catalog(project: Project, options: CatalogOptions): Promise<CatalogReport> {
  const { survey, writeCatalog } = await import('./project/catalog/index.ts');
  const { out, live = options.bootstrap !== undefined } = options;
  const settings = withEnv(options);
  return writeCatalog(out, [
    await (live ? withCluster(project, settings, (cluster) => survey(project, cluster)) : survey(project)),
  ]);
}

/**
 * Writes a deletion for what these paths declared at the git ref `base` and no longer do, on every cluster unless one is
 * chosen. Load the files afterwards.
 */
export async function retire(
  paths: string | readonly string[],
  options: LoadOptions & { readonly base: string },
): Promise<Retirement> {
  const [{ sourcesAtRef }, retiring] = await Promise.all([
    import('./project/git-sources.ts'),
    import('./project/retire.ts'),
  ]);
  const declaration = await declarationAt(paths, options);
  return retiring.retire(declaration, sourcesAtRef(options.base, [paths].flat(), options.cwd), options);
}

/** The applies that the cluster's journal holds. The project gives the address, the login and the journal's name. */
export async function log<Given extends Projects>(
  given: Given,
  options: Partial<ConnectionOptions> & LogChoices = {},
): Promise<Each<Given, Log>> {
  const { logsOf } = await import('./project/log.ts');
  return each(given, (projects) => logsOf(projects, withEnv(options), options));
}
