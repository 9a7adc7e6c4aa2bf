import { nameOf } from '../core/consent/consents.ts';
import { fail } from '../core/finding.ts';
import { refuses } from '../core/plan.ts';
import { count, listOf } from '../core/words.ts';
import { parseDeclaration } from '../files/declaration.ts';
import { allowLosses, type ConsentEdit } from '../project/allow/add.ts';
import { readPlans } from '../project/plan-file.ts';
import type { Project } from '../project/project.ts';
import { planProject } from '../project/run.ts';
import type { PlanFlags } from './flags.ts';
import { requireFormat } from './output.ts';
import { choicesOf, connectionOf, onClusters, openProjects, readPaths } from './session.ts';
import { printSummary } from './summary.ts';

interface AllowFlags extends PlanFlags {
  readonly reason?: string;
  readonly plan?: string[];
  readonly prune?: boolean;
}

async function add(paths: string[], flags: AllowFlags): Promise<ConsentEdit> {
  const { reason, var: vars } = flags;
  if (!reason?.trim())
    fail('usage', 'kplan allow needs a reason', { hint: 'Pass --reason with why the loss is accepted, or --prune' });
  if (flags.plan) {
    const plans = flags.plan.flatMap((path) => readPlans(path, flags));
    const sources = await readPaths(paths.length > 0 ? paths : plans.flatMap(({ recheck }) => recheck?.paths ?? []));
    return allowLosses(parseDeclaration(sources), plans, { reason, vars });
  }
  const projects = await openProjects(await readPaths(paths), flags);
  const choicesFor = await choicesOf(flags, paths);
  const plans = await onClusters('plan', projects, flags, async (cluster, project) => {
    return (await planProject(cluster, project, await choicesFor(project), false)).plan;
  });
  return allowLosses((projects[0] as Project).declaration, plans, { reason, vars });
}

async function prune(paths: string[], flags: AllowFlags): Promise<ConsentEdit> {
  const { pruneConsents } = await import('../project/allow/prune.ts');
  const selection = { cluster: flags.cluster, vars: flags.var };
  return pruneConsents(parseDeclaration(await readPaths(paths)), selection, connectionOf(flags));
}

function summary({ consents, files, findings }: ConsentEdit, pruned: boolean | undefined): string[] {
  if (consents.length === 0 && findings.some(refuses)) return ['No file was changed.'];
  if (consents.length === 0)
    return [pruned ? 'No consent was removed.' : 'Nothing needs consent, so no file was changed.'];
  const lines = consents.map((value) => {
    const terms = typeof value === 'string' ? '' : `, for ${listOf(value.clusters)} until ${value.until}`;
    return `  ${nameOf({ value })[1]}${terms}`;
  });
  return [`${pruned ? 'Removed' : 'Added'} ${count(consents.length, 'consent')} in ${listOf(files)}:`, ...lines];
}

export async function allowCommand(paths: string[], flags: AllowFlags): Promise<number> {
  requireFormat('allow', flags);
  const edit = await (flags.prune ? prune : add)(paths, flags);
  printSummary('allow', flags, edit, summary(edit, flags.prune));
  return edit.findings.some(refuses) ? 1 : 0;
}
