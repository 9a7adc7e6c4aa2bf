import { planOffline } from '../engine/plan.ts';
import { withExcerpts } from '../project.ts';
import type { SharedFlags } from './flags.ts';
import { olderAtPathOrRef } from './older.ts';
import { printPlan } from './output.ts';
import { planStatus } from './plan.ts';
import { openProject, readPaths } from './session.ts';

export async function diffCommand(
  old: string,
  paths: string[],
  flags: SharedFlags & { detailedExitcode?: boolean },
): Promise<number> {
  const project = await openProject(await readPaths(paths), flags);
  const older = await olderAtPathOrRef(old, paths, project);
  const plan = await planOffline(older.desired, project.desired, Date.now());
  const findings = [...project.findings, ...older.findings, ...plan.findings];
  await printPlan(withExcerpts({ ...plan, findings }, project.declaration), flags);
  return planStatus(plan, flags.detailedExitcode);
}
