import { isRefused, type Plan } from '../core/plan.ts';
import { findDrift } from '../core/planning/plan.ts';
import type { AdoptRequest } from '../project/adopt.ts';
import { withExcerpts } from '../project/project.ts';
import { planOptions } from '../project/run.ts';
import { KINDS } from '../resources/index.ts';
import type { SharedFlags } from './flags.ts';
import { printPlan } from './output.ts';
import { planStatus } from './plan.ts';
import { compareClusters, readPaths } from './session.ts';

export async function driftCommand(
  paths: string[],
  flags: SharedFlags & { adopt?: boolean; target?: string[] },
): Promise<number> {
  const drifted = new Map<Plan, AdoptRequest>();
  const found = await compareClusters('drift', await readPaths(paths), flags, async (cluster, project) => {
    const { targets } = planOptions({ targets: flags.target }, false, project.desired);
    const { plan: bare, state } = await findDrift(KINDS, cluster, project.desired, { targets });
    const plan = withExcerpts(bare, project.declaration);
    if (flags.adopt && !isRefused(plan)) drifted.set(plan, { ...project, state, plan });
    return plan;
  });
  const requests = found.flatMap((plan) => drifted.get(plan) ?? []);
  const adopted = requests.length > 0 ? await (await import('../project/adopt.ts')).adoptDrift(requests) : [];
  const plans = found.map((plan) => adopted.find(({ cluster }) => cluster === plan.cluster) ?? plan);
  await printPlan(plans, flags);
  const isLeft = !flags.adopt || plans.some(({ findings }) => findings.some(({ code }) => code === 'not-adopted'));
  return planStatus(plans, isLeft);
}
