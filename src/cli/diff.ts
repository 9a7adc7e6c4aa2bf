import { existsSync } from 'node:fs';
import { fail } from '../core/finding.ts';
import type { Plan } from '../core/plan.ts';
import { planOffline } from '../core/planning/plan.ts';
import { parseDeclaration } from '../files/declaration.ts';
import { commitOf } from '../project/git-sources.ts';
import { type Project, refuseIfFaulty, withExcerpts } from '../project/project.ts';
import { failedPlan, forEach } from '../project/several.ts';
import { KINDS } from '../resources/index.ts';
import type { SharedFlags } from './flags.ts';
import { olderAtRef, olderProject } from './older.ts';
import { printPlan } from './output.ts';
import { planStatus } from './plan.ts';
import { openProjects, readPaths } from './session.ts';

async function olderAtPathOrRef(
  old: string,
  paths: readonly string[],
): Promise<(project: Project) => Promise<Project>> {
  const namesPath = old === '-' || /^\.{0,2}\/|\.ya?ml$/i.test(old);
  if (!namesPath && !existsSync(old)) return olderAtRef(old, paths);
  if (!namesPath && commitOf(old)) {
    fail('usage', `"${old}" is both a path and a git ref`, {
      hint: `Write ./${old} for the path, or ${old}~0 for the ref`,
    });
  }
  const declaration = parseDeclaration(await readPaths([old]));
  return (project) => olderProject(declaration, project);
}

export async function diffCommand(
  old: string,
  paths: string[],
  flags: SharedFlags & { detailedExitcode?: boolean },
): Promise<number> {
  const projects = await openProjects(await readPaths(paths), flags);
  const olderOf = await olderAtPathOrRef(old, paths);
  const compare = async (project: Project): Promise<Plan> => {
    await refuseIfFaulty(project);
    const older = await olderOf(project);
    const plan = await planOffline(KINDS, older.desired, project.desired, Date.now());
    const findings = [...project.findings, ...older.findings, ...plan.findings];
    return withExcerpts({ ...plan, findings }, project.declaration);
  };
  const plans = await forEach(projects, compare, (project, findings) => failedPlan('diff', project, findings));
  await printPlan(plans, flags);
  return planStatus(plans, flags.detailedExitcode);
}
