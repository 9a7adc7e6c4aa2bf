import { resolve } from 'node:path';
import { fail } from '../model/finding.ts';
import { isRefused, type Plan } from '../model/plan.ts';
import { planProject, savable } from '../run.ts';
import type { PlanFlags } from './flags.ts';
import { printPlan, say } from './output.ts';
import { saveFile } from './save-file.ts';
import { choicesOf, onCluster, openProject, readPaths } from './session.ts';

export function planStatus(plan: Plan, detailed: boolean | undefined): number {
  return isRefused(plan) ? 1 : detailed && plan.changes.length > 0 ? 2 : 0;
}

export async function planCommand(
  paths: string[],
  flags: PlanFlags & { out?: string; detailedExitcode?: boolean },
): Promise<number> {
  const { out } = flags;
  const sources = await readPaths(paths);
  if (out !== undefined && sources.some(({ path }) => path === resolve(out))) {
    fail('usage', `--out would overwrite ${out}, which this plan reads`, {
      hint: 'Choose another name, such as plan.json',
    });
  }
  const project = await openProject(sources, flags, true);
  const choices = await choicesOf(flags, project, paths);
  const planned = await onCluster(project, flags, (cluster) => planProject(cluster, project, choices, false));
  if (out !== undefined) saveFile(out, `${JSON.stringify(savable(planned, project, choices, paths), null, 2)}\n`);
  await printPlan(planned.plan, flags);
  if (out !== undefined && !isRefused(planned.plan)) say(`Saved the plan. To apply it: kapply --plan ${out}`);
  return planStatus(planned.plan, flags.detailedExitcode);
}
