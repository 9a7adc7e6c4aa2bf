import { existsSync } from 'node:fs';
import { clustersMatching } from '../files/cluster-names.ts';
import { parseDeclaration, patternsOf } from '../files/declaration.ts';
import { readPlans } from '../project/plan-file.ts';
import { projectOf } from '../project/project.ts';
import type { ApplyTarget } from '../project/rollout.ts';
import { fromSaved } from '../project/run.ts';
import { asSavedPlan } from '../project/saved-plan.ts';
import { projectsOf } from '../project/several.ts';
import type { PlanFlags } from './flags.ts';
import { withSavedFlags } from './saved-flags.ts';
import { choicesOf, readPaths, readPathsIfAny } from './session.ts';

/** The clusters of a saved plan, in the order of applies. */
export async function targetsOfPlan(path: string, paths: string[], typed: PlanFlags): Promise<ApplyTarget[]> {
  const plans = readPlans(path, typed);
  const comparesFiles = paths.length > 0;
  // One run made all the plans, with the same flags. A cluster that failed then has none of them.
  const sound = plans.find(({ recheck }) => recheck) ?? plans[0];
  const recheck = (plans.length > 1 && sound?.recheck) || asSavedPlan(sound, path).recheck;
  const flags = withSavedFlags(typed, recheck, comparesFiles);
  const saved = plans.flatMap(({ cluster }) => cluster.name ?? []);
  const patterns = patternsOf(flags.cluster);
  const isRenamed =
    plans.length === 1 && patterns.length > 0 && !patterns.some((one) => clustersMatching(one, saved).length > 0);
  const names = isRenamed ? patterns : saved;

  // Without paths, the files that the plan came from give only the clusters' addresses, logins and order.
  const original = recheck.paths.filter((known) => existsSync(known));
  const sources = comparesFiles ? await readPaths(paths) : names.length > 0 ? await readPathsIfAny(original) : [];
  const declaration = parseDeclaration(sources);
  const cluster = sources.length > 0 || plans.length > 1 ? names : undefined;
  const selection = { cluster, vars: { ...recheck.vars, ...flags.var } };
  const projects =
    plans.length > 1 ? await projectsOf(declaration, selection) : [await projectOf(declaration, selection)];
  const choicesFor = await choicesOf(flags, paths);
  return projects.map((project) => ({
    project,
    async prepare() {
      const plan = asSavedPlan(plans.find(({ cluster }) => cluster.name === project.cluster) ?? sound, path);
      const choices = await choicesFor(project);
      return {
        propose: (live) => fromSaved(live, plan, project, choices, comparesFiles),
        saved: comparesFiles ? undefined : plan.recheck,
        throttle: flags.throttle,
      };
    },
  }));
}
