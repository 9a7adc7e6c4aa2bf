import { findDrift } from '../engine/plan.ts';
import { isRefused } from '../model/plan.ts';
import { withExcerpts } from '../project.ts';
import { planOptions } from '../run.ts';
import type { SharedFlags } from './flags.ts';
import { printPlan } from './output.ts';
import { planStatus } from './plan.ts';
import { onCluster, openProject, readPaths } from './session.ts';

export async function driftCommand(
  paths: string[],
  flags: SharedFlags & { adopt?: boolean; target?: string[] },
): Promise<number> {
  const project = await openProject(await readPaths(paths), flags);
  const { targets } = planOptions({ targets: flags.target }, false);
  const { plan: found, state } = await onCluster(project, flags, (cluster) =>
    findDrift(cluster, project.desired, { targets }),
  );
  const plan = withExcerpts(found, project.declaration);
  if (!flags.adopt || isRefused(plan)) {
    await printPlan(plan, flags);
    return planStatus(plan, true);
  }
  const adopted = await (await import('./adopt.ts')).adoptDrift({ ...project, state, plan });
  await printPlan(adopted, flags);
  return planStatus(
    adopted,
    adopted.findings.some(({ code }) => code === 'not-adopted'),
  );
}
